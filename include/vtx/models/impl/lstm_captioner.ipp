#include <algorithm>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/encoders/families.hpp>
#include <vtx/models/lstm_captioner.hpp>

namespace vtx {

VTX_INLINE LstmCaptioner::LstmCaptioner(LstmCaptionerParts parts, at::ScalarType dtype, Random random)
    : parts_(std::move(parts)) {
  std::int64_t width = parts_.sources.width();
  if (parts_.embeds_tags) {
    if (!parts_.tags) throw Error("early embedding needs tags");
    std::vector<std::int64_t> ids;
    for (const std::string& word : parts_.tags->description().words)
      ids.push_back(parts_.vocabulary.encode(word, 1).front());
    const at::Tensor rows = at::tensor(ids);
    // A tag that is too rare to be written has no vector.
    tag_vectors_ = parts_.word_vectors.index_select(0, rows) * rows.ge(Vocabulary::first_word).unsqueeze(1);
    width += tag_vectors_.size(1);
  }
  scaling_ = all_.register_module("scaling", std::make_shared<FeatureScaling>(width));
  network_ = all_.register_module(
      "network",
      std::make_shared<LstmCaptionNetwork>(width, parts_.hidden_width, parts_.word_vectors, dtype, random));
  rules = {.end = Vocabulary::end, .banned = {Vocabulary::unknown}};
}

VTX_INLINE ClipStreams LstmCaptioner::fit_inputs(const SourceFeatures& train) {
  // Until it is fitted, the scaling changes nothing.
  ClipStreams clips = streams_of(train, true);
  at::Tensor& inputs = clips.streams.front().rows;
  scaling_->fit(inputs, Scaling::standard);
  inputs = scaling_->forward(inputs);
  return clips;
}

VTX_INLINE ClipStreams LstmCaptioner::streams_of(const SourceFeatures& features, bool are_fitted) const {
  const auto stream = [](const at::Tensor& rows) { return Ragged::of_equal(rows.unsqueeze(1)); };
  at::Tensor inputs = features.joined();
  if (!parts_.tags) return {{stream(scaling_->forward(inputs))}};
  const at::Tensor confidences = parts_.tags->confidences(features, are_fitted);
  if (parts_.embeds_tags)
    inputs = at::cat({inputs, confidences.mm(tag_vectors_) / confidences.sum(1, true).clamp_min(1e-6)}, 1);
  return {{stream(scaling_->forward(inputs)), stream(confidences)}};
}

VTX_INLINE ClipStreams LstmCaptioner::read(std::span<const Sample> samples, const TensorCache& cache) const {
  Problems problems;
  const SourceFeatures features = parts_.sources.extract(samples, cache, problems);
  problems.throw_if_any("The dataset");
  return streams_of(features);
}

VTX_INLINE ClipStreams LstmCaptioner::read(std::span<const Clip> clips, const TensorCache& cache,
                                           Problems& problems) const {
  return streams_of(parts_.sources.extract(clips, cache, problems));
}

VTX_INLINE std::vector<std::int64_t> LstmCaptioner::tokens_of(std::string_view caption) const {
  return parts_.vocabulary.encode(caption, rules.max_tokens);
}

VTX_INLINE std::string LstmCaptioner::text_of(std::span<const std::int64_t> tokens) const {
  return parts_.vocabulary.decode(tokens);
}

VTX_INLINE std::span<const std::string> LstmCaptioner::fitted_ids() const {
  return parts_.tags ? parts_.tags->description().fitted_ids : std::span<const std::string>();
}

VTX_INLINE void LstmCaptioner::rerank(const ClipStreams& clips,
                                      std::span<std::vector<Hypothesis>> found) const {
  if (!parts_.tags || tag_share == 0) return;
  const auto spread = [](const at::Tensor& x) {
    return (x - x.min()) / (x.max() - x.min()).clamp_min(1e-12);
  };
  for (std::int64_t clip = 0; clip < std::ssize(found); ++clip) {
    std::vector<std::string> texts;
    std::vector<double> fluency;
    for (const Hypothesis& beam : found[clip]) {
      texts.push_back(text_of(beam.tokens));
      fluency.push_back(beam.score());
    }
    const at::Tensor match = parts_.tags->shares(texts).mv(clips.streams.at(1).rows[clip]);
    const at::Tensor merit = tag_share * spread(match) + (1 - tag_share) * spread(at::tensor(fluency));
    const auto best = found[clip].begin() + merit.argmax().item<std::int64_t>();
    std::rotate(found[clip].begin(), best, best + 1);
  }
}

VTX_INLINE JsonObject LstmCaptioner::save_parts(const Path& folder) const {
  write_tensors(folder / detail::captioner_weights_file, {state_of(all_)});
  return {{"architecture", architecture},
          {"features", parts_.sources.save_to(folder)},
          {"hidden_width", parts_.hidden_width},
          {"tags", parts_.tags ? parts_.tags->save_to(folder) : Json()},
          {"embeds_tags", parts_.embeds_tags},
          {"tag_share", tag_share},
          {"vocabulary", to_json(parts_.vocabulary.words())}};
}

VTX_INLINE std::shared_ptr<LstmCaptioner> LstmCaptioner::load(const Json& description, const Path& folder,
                                                              Runtime runtime) {
  const Path file = folder / detail::captioner_weights_file;
  const TensorMap stored = read_tensors(file).tensors;
  Vocabulary vocabulary(member<Words>(description, "vocabulary"));
  const auto vectors = stored.find("network.word_vectors");
  if (vectors == stored.end() || vectors->second.dim() != 2 || vectors->second.size(0) != vocabulary.size())
    throw Error("{} has no word vectors for its vocabulary of {} ids", file.string(), vocabulary.size());
  LstmCaptionerParts parts{
      .sources = PooledSources::load(member<Json>(description, "features"), folder, runtime),
      .vocabulary = std::move(vocabulary),
      .word_vectors = vectors->second,
      .hidden_width = families::read_size(description, "hidden_width", 0, 1 << 13),
      .embeds_tags = member<bool>(description, "embeds_tags")};
  if (const Json* tags = find_member(description, "tags"))
    parts.tags = VideoTags::load(*tags, folder, parts.sources, runtime);
  auto captioner = std::make_shared<LstmCaptioner>(std::move(parts), dtype_of(runtime.precision), Random{0});
  captioner->tag_share = member<double>(description, "tag_share");
  restore(state_of(captioner->all_), stored, file.string());
  return captioner;
}

}  // namespace vtx
