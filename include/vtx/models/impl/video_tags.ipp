#include <algorithm>
#include <limits>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/kernels/product.hpp>
#include <vtx/models/video_tags.hpp>
#include <vtx/train/tagger_task.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* video_tags_file = "tags.safetensors";

}  // namespace detail

VTX_INLINE VideoTags::VideoTags(Description description, Parts parts)
    : description_(std::move(description)), parts_(std::move(parts)) {
  const TagSources sources = description_.sources;
  if (sources.count() == 0 || size() == 0) throw Error("tags need a source and some words");
  weights_ = register_buffer("weights", at::ones({sources.count()}) / sources.count());
  if (sources.classifier) register_buffer("word_of_class", parts_.word_of_class);
  if (sources.concepts) register_module("tagger", parts_.tagger);
  if (sources.neighbours) {
    if (description_.neighbours < 1) throw Error("tag voting needs at least one neighbour");
    register_buffer("clips", parts_.clips);
    register_buffer("labels", parts_.labels);
  }
}

VTX_INLINE at::Tensor VideoTags::votes(const at::Tensor& features, bool are_fitted) const {
  constexpr std::int64_t chunk = 256;
  const std::int64_t k = std::min(description_.neighbours, parts_.clips.size(0) - (are_fitted ? 1 : 0));
  const at::Tensor prior = k * parts_.labels.mean(0), all = at::empty({features.size(0), size()});
  for (std::int64_t first = 0; first < features.size(0); first += chunk) {
    const at::Tensor closeness = kernels::matmul(features.slice(0, first, first + chunk), parts_.clips.t());
    if (are_fitted) closeness.diagonal(first).fill_(std::numeric_limits<float>::lowest());
    const at::Tensor nearest = std::get<1>(closeness.topk(k, 1));
    all.slice(0, first, first + chunk).copy_(at::embedding(parts_.labels, nearest).sum(1) - prior);
  }
  return all.relu_() / all.amax(1, true).clamp_min(1e-6);
}

VTX_INLINE at::Tensor VideoTags::by_source(const SourceFeatures& features, bool are_fitted) const {
  const at::NoGradGuard no_gradients;
  const TagSources sources = description_.sources;
  std::vector<at::Tensor> all;
  if (sources.classifier) {
    // A first column takes the classes without a name.
    const at::Tensor sums = at::zeros({features.classes.size(0), 1 + size()});
    all.push_back(sums.index_add_(1, parts_.word_of_class + 1, features.classes).slice(1, 1));
  }
  if (sources.concepts) all.push_back(parts_.tagger->probabilities(features.joined()).cpu());
  if (sources.neighbours) all.push_back(votes(features.joined(), are_fitted));
  return at::stack(all);
}

VTX_INLINE at::Tensor VideoTags::confidences(const SourceFeatures& features, bool are_fitted) const {
  return (by_source(features, are_fitted) * weights_.view({-1, 1, 1})).sum(0);
}

VTX_INLINE at::Tensor VideoTags::shares(std::span<const std::string> sentences) const {
  std::vector<Sample> each;
  each.reserve(sentences.size());
  for (const std::string& sentence : sentences) each.push_back({.captions = {sentence}});
  const at::Tensor found = keyword_labels(each, description_.words);
  return found / found.sum(1, true).clamp_min(1);
}

VTX_INLINE Json VideoTags::save_to(const Path& folder) const {
  write_tensors(folder / detail::video_tags_file, {state_of(*this)});
  return to_json(description_);
}

VTX_INLINE std::shared_ptr<VideoTags> VideoTags::load(const Json& description, const Path& folder,
                                                      const PooledSources& sources, Runtime runtime) {
  const auto own = from_json<Description>(description, "tags");
  const auto words = std::ssize(own.words), clips = std::ssize(own.fitted_ids);
  Parts parts{.word_of_class = at::empty({std::ssize(sources.class_labels())}, at::kLong),
              .clips = at::empty({clips, sources.width()}),
              .labels = at::empty({clips, words})};
  if (own.sources.concepts) {
    parts.tagger = std::make_shared<ConceptTagger>(sources.width(), ConceptTagger::Description{own.words},
                                                   dtype_of(runtime.precision), Random{0});
    parts.tagger->to(runtime.device);
  }
  auto tags = std::make_shared<VideoTags>(own, parts);
  const Path file = folder / detail::video_tags_file;
  restore(state_of(*tags), read_tensors(file).tensors, file.string());
  if (own.sources.classifier &&
      (parts.word_of_class.lt(-1) | parts.word_of_class.ge(words)).any().item<bool>())
    throw Error("{} gives a class a word that is not among the {} tags", file.string(), words);
  return tags;
}

}  // namespace vtx
