#include <utility>

#include <vtx/kernels/row_product.hpp>
#include <vtx/models/retrieving_gru.hpp>

namespace vtx {
namespace detail {

// Each language has this many columns of s, so that dropout leaves some.
inline constexpr std::int64_t language_code_width = 32;

}  // namespace detail

VTX_INLINE RetrievingGruCaptioner::RetrievingGruCaptioner(RetrievingGruParts parts, CaptionCorpus captions,
                                                          at::ScalarType dtype, Random random)
    : parts_(std::move(parts)) {
  corpus = std::move(captions);
  if (corpus.empty()) throw Error("a retrieving captioner needs training captions");
  language = corpus.begin()->first;
  for (const auto& [name, lists] : corpus) {
    const CaptionMemory& memory =
        memories_.try_emplace(name, lists, parts_.vocabulary, parts_.visual.width()).first->second;
    all_.register_module(std::format("memory{}", memories_.size() - 1), memory.regression);
  }
  const std::int64_t topic = parts_.word_vectors.size(1);
  const VnsGruShape shape{topic, topic + detail::language_code_width * std::ssize(corpus),
                          parts_.hidden_width, parts_.factor_width};
  network_ = all_.register_module("network",
                                  std::make_shared<VnsGruNetwork>(shape, parts_.word_vectors, dtype, random));
  rules = {.end = Vocabulary::end, .banned = {Vocabulary::unknown}};
}

VTX_INLINE ClipStreams RetrievingGruCaptioner::network_inputs(const at::Tensor& weights) const {
  constexpr double absent_share = 1e-20;  // of another language's words
  constexpr double topic_gain =
      3;  // √p − √p₀ is shorter than 1, and v should be about as long as a word vector
  const CaptionMemory& memory = memories_.at(language);
  const at::Tensor shares = memory.word_shares(weights),
                   usual = memory.usual_shares().clamp_min(absent_share);
  const at::Tensor topic =
      kernels::row_product(shares.sqrt() - usual.sqrt(), parts_.word_vectors, at::kFloat) * topic_gain;
  const at::Tensor code = at::zeros({weights.size(0), std::ssize(memories_), detail::language_code_width});
  code.select(1, std::distance(memories_.begin(), memories_.find(language))).fill_(1);
  const at::Tensor bias = usual.log() + parts_.retrieval_weight * (shares / usual + parts_.smoothing).log();
  ClipStreams inputs;
  for (const at::Tensor& rows : {topic, at::cat({code.flatten(1), topic}, 1), bias})
    inputs.streams.push_back(Ragged::of_equal(rows.unsqueeze(1)));
  return inputs;
}

VTX_INLINE ClipStreams RetrievingGruCaptioner::memorise(const at::Tensor& features, double ridge) {
  KernelRidge& regression = *memories_.at(language).regression;
  regression.fit(features, ridge);
  return network_inputs(regression.held_out_weights());
}

VTX_INLINE ClipStreams RetrievingGruCaptioner::streams_of(const at::Tensor& features) const {
  const at::Tensor weights = memories_.at(language).regression->weights(features);
  ClipStreams inputs = network_inputs(weights);
  inputs.streams.push_back(Ragged::of_equal(weights.unsqueeze(1)));
  return inputs;
}

VTX_INLINE ClipStreams RetrievingGruCaptioner::read(std::span<const Sample> samples,
                                                    const TensorCache& cache) const {
  Problems problems;
  const at::Tensor features = parts_.visual.embed(samples, cache, problems);
  problems.throw_if_any("The dataset");
  return streams_of(features);
}

VTX_INLINE ClipStreams RetrievingGruCaptioner::read(std::span<const Clip> clips, const TensorCache& cache,
                                                    Problems& problems) const {
  std::vector<Sample> samples(clips.size());
  for (std::size_t i = 0; i < clips.size(); ++i) samples[i].clip = clips[i];
  return streams_of(parts_.visual.embed(samples, cache, problems));
}

// A caption that is cut gets no end, or it would teach the network to stop in mid-phrase.
VTX_INLINE std::vector<std::int64_t> RetrievingGruCaptioner::tokens_of(std::string_view caption) const {
  std::vector<std::int64_t> tokens = parts_.vocabulary.encode(caption, rules.max_tokens + 1);
  if (std::ssize(tokens) > rules.max_tokens + 1) tokens.pop_back();
  return tokens;
}

VTX_INLINE std::string RetrievingGruCaptioner::text_of(std::span<const std::int64_t> tokens) const {
  return parts_.vocabulary.decode(tokens);
}

VTX_INLINE JsonObject RetrievingGruCaptioner::save_parts(const Path& folder) const {
  write_tensors(folder / detail::captioner_weights_file, {state_of(all_)});
  return {{"architecture", architecture},
          {"visual", parts_.visual.save_to(folder)},
          {"hidden_width", parts_.hidden_width},
          {"factor_width", parts_.factor_width},
          {"retrieval_weight", parts_.retrieval_weight},
          {"smoothing", parts_.smoothing},
          {"fitted_ids", to_json(parts_.fitted_ids)},
          {"vocabulary", to_json(parts_.vocabulary.words())}};
}

VTX_INLINE std::shared_ptr<RetrievingGruCaptioner> RetrievingGruCaptioner::load(const Json& description,
                                                                                CaptionCorpus captions,
                                                                                const Path& folder,
                                                                                Runtime runtime) {
  const SavedWordNetwork saved(description, folder);
  const auto weight = member<double>(description, "retrieval_weight"),
             smoothing = member<double>(description, "smoothing");
  if (weight < 0 || smoothing <= 0)
    throw Error("its retrieval_weight must be at least 0 and its smoothing above 0, not {} and {}", weight,
                smoothing);
  auto captioner = std::make_shared<RetrievingGruCaptioner>(
      RetrievingGruParts{FusedVisual(member<Json>(description, "visual"), folder, runtime), saved.vocabulary,
                         saved.word_vectors, member<std::vector<std::string>>(description, "fitted_ids"),
                         saved.hidden_width, saved.factor_width, weight, smoothing},
      std::move(captions), dtype_of(runtime.precision), Random{0});
  saved.restore_to(captioner->all_);
  return captioner;
}

}  // namespace vtx
