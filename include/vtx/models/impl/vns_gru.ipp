#include <utility>

#include <vtx/models/vns_gru.hpp>

namespace vtx {
namespace detail {

// Wide enough that dropout on a constant s leaves most of it.
inline constexpr std::int64_t constant_semantic_width = 64;

}  // namespace detail

VTX_INLINE VnsGruCaptioner::VnsGruCaptioner(VnsGruParts parts, at::ScalarType dtype, Random random)
    : parts_(std::move(parts)) {
  const std::int64_t visual = parts_.features.visual_width();
  const std::int64_t semantic =
      parts_.features.class_count() + (parts_.tagger ? std::ssize(parts_.tagger->description().keywords) : 0);
  const VnsGruShape shape{visual, semantic > 0 ? semantic : detail::constant_semantic_width,
                          parts_.hidden_width, parts_.factor_width};
  scaling_ = all_.register_module("scaling", std::make_shared<FeatureScaling>(visual));
  network_ = all_.register_module("network",
                                  std::make_shared<VnsGruNetwork>(shape, parts_.word_vectors, dtype, random));
  if (parts_.tagger) all_.register_module("tagger", parts_.tagger);
  rules = {.end = Vocabulary::end, .banned = {Vocabulary::unknown}};
}

VTX_INLINE ClipStreams VnsGruCaptioner::streams_of(const PooledFeatures& features) const {
  const at::NoGradGuard no_gradients;
  at::Tensor semantic = features.classes;
  if (parts_.tagger) semantic = at::cat({parts_.tagger->probabilities(features.visual).cpu(), semantic}, 1);
  if (semantic.size(1) == 0) semantic = at::ones({semantic.size(0), detail::constant_semantic_width});
  return {{Ragged::of_equal(scaling_->forward(features.visual).unsqueeze(1)),
           Ragged::of_equal(semantic.unsqueeze(1))}};
}

VTX_INLINE ClipStreams VnsGruCaptioner::read(std::span<const Sample> samples,
                                             const TensorCache& cache) const {
  Problems problems;
  const PooledFeatures features = parts_.features.extract(samples, cache, problems);
  problems.throw_if_any("The dataset");
  return streams_of(features);
}

VTX_INLINE ClipStreams VnsGruCaptioner::read(std::span<const Clip> clips, const TensorCache& cache,
                                             Problems& problems) const {
  return streams_of(parts_.features.extract(clips, cache, problems));
}

VTX_INLINE std::vector<std::int64_t> VnsGruCaptioner::tokens_of(std::string_view caption) const {
  return parts_.vocabulary.encode(caption, rules.max_tokens);
}

VTX_INLINE std::string VnsGruCaptioner::text_of(std::span<const std::int64_t> tokens) const {
  return parts_.vocabulary.decode(tokens);
}

VTX_INLINE std::span<const std::string> VnsGruCaptioner::fitted_ids() const {
  return parts_.tagger ? parts_.tagger->description().fitted_ids : std::span<const std::string>();
}

VTX_INLINE JsonObject VnsGruCaptioner::save_parts(const Path& folder) const {
  write_tensors(folder / detail::captioner_weights_file, {state_of(all_)});
  return {{"architecture", architecture},
          {"features", parts_.features.save_to(folder)},
          {"hidden_width", parts_.hidden_width},
          {"factor_width", parts_.factor_width},
          {"tagger", parts_.tagger ? to_json(parts_.tagger->description()) : Json()},
          {"vocabulary", to_json(parts_.vocabulary.words())}};
}

VTX_INLINE std::shared_ptr<VnsGruCaptioner> VnsGruCaptioner::load(const Json& description, const Path& folder,
                                                                  Runtime runtime) {
  const SavedWordNetwork saved(description, folder);
  VnsGruParts parts{VideoFeatures::load(member<Json>(description, "features"), folder, runtime),
                    nullptr,
                    saved.vocabulary,
                    saved.word_vectors,
                    saved.hidden_width,
                    saved.factor_width};
  const auto dtype = dtype_of(runtime.precision);
  if (const Json* tagger = find_member(description, "tagger")) {
    parts.tagger = std::make_shared<ConceptTagger>(parts.features.visual_width(),
                                                   from_json<ConceptTagger::Description>(*tagger, "tagger"),
                                                   dtype, Random{0});
    parts.tagger->to(runtime.device);
  }
  auto captioner = std::make_shared<VnsGruCaptioner>(std::move(parts), dtype, Random{0});
  saved.restore_to(captioner->all_);
  return captioner;
}

}  // namespace vtx
