#include <cmath>
#include <format>

#include <vtx/encoders/families.hpp>
#include <vtx/models/vslan.hpp>
#include <vtx/text/tagger.hpp>

namespace vtx {

VTX_INLINE VslanCaptioner::VslanCaptioner(VideoStreams streams, Vocabulary vocabulary, VslanShape shape,
                                          at::ScalarType dtype, Random random)
    : streams_(std::move(streams)), vocabulary_(std::move(vocabulary)) {
  shape.streams = streams_.widths();
  shape.words = vocabulary_.size();
  for (const std::int64_t width : shape.streams) {
    scalings_.push_back(all_.register_module(std::format("scaling{}", scalings_.size()),
                                             std::make_shared<FeatureScaling>(width)));
  }
  network_ = all_.register_module("network", std::make_shared<VslanNetwork>(shape, dtype, random));
  rules = {.end = Vocabulary::end, .banned = {Vocabulary::unknown}};
}

VTX_INLINE void VslanCaptioner::scale_on(const ClipStreams& training) {
  for (std::size_t i = 0; i < scalings_.size(); ++i)
    scalings_[i]->fit(training.streams.at(i).rows, Scaling::standard);
}

VTX_INLINE ClipStreams VslanCaptioner::scaled(ClipStreams clips) const {
  for (std::size_t i = 0; i < scalings_.size(); ++i) {
    at::Tensor& rows = clips.streams.at(i).rows;
    rows = scalings_[i]->forward(rows);
  }
  return clips;
}

VTX_INLINE ClipStreams VslanCaptioner::read(std::span<const Sample> samples, const TensorCache& cache) const {
  Problems problems;
  ClipStreams clips{streams_.read(samples, cache, problems)};
  problems.throw_if_any("The dataset");
  return scaled(std::move(clips));
}

VTX_INLINE ClipStreams VslanCaptioner::read(std::span<const Clip> clips, const TensorCache& cache,
                                            Problems& problems) const {
  return scaled({streams_.read(clips, cache, problems)});
}

VTX_INLINE std::vector<std::int64_t> VslanCaptioner::tokens_of(std::string_view caption) const {
  return vocabulary_.encode(caption, rules.max_tokens);
}

VTX_INLINE std::string VslanCaptioner::text_of(std::span<const std::int64_t> tokens) const {
  return vocabulary_.decode(tokens);
}

VTX_INLINE JsonObject VslanCaptioner::save_parts(const Path& folder) const {
  write_tensors(folder / detail::captioner_weights_file, {state_of(all_)});
  const VslanShape& shape = network_->shape();
  return {{"architecture", architecture},
          {"features", streams_.save_to(folder)},
          {"width", shape.width},
          {"heads", shape.heads},
          {"syntax", to_json(shape.syntax)},
          {"vocabulary", to_json(vocabulary_.words())}};
}

VTX_INLINE std::shared_ptr<VslanCaptioner> VslanCaptioner::load(const Json& description, const Path& folder,
                                                                Runtime runtime) {
  const auto size = [](const Json& json, const char* key, std::int64_t limit = max_vslan_width) {
    return families::read_size(json, key, 0, limit);
  };
  const auto syntax = member<Json>(description, "syntax");
  const auto number = [&](const char* key, double limit) {
    const auto value = member<double>(syntax, key);
    if (std::isnan(value) || value < 0 || value > limit)
      throw Error("{} must be from 0 to {}, not {}", key, limit, value);
    return value;
  };
  const VslanShape shape{
      .width = size(description, "width"),
      .heads = size(description, "heads"),
      .syntax = {size(syntax, "tags", max_tagger_tags + 1), size(syntax, "width"), size(syntax, "tag_width"),
                 size(syntax, "latent_width"), size(syntax, "max_steps", max_caption_tokens + 1),
                 number("temperature", 1e3), number("plan_dropout", 1)}};
  const Path file = folder / detail::captioner_weights_file;
  const TensorMap stored = read_tensors(file).tensors;
  auto captioner = std::make_shared<VslanCaptioner>(
      VideoStreams(member<Json>(description, "features"), folder, runtime),
      Vocabulary(member<Words>(description, "vocabulary")), shape, dtype_of(runtime.precision), Random{0});
  restore(state_of(captioner->all_), stored, file.string());
  return captioner;
}

}  // namespace vtx
