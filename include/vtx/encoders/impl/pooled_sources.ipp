#include <algorithm>
#include <format>
#include <functional>
#include <iterator>

#include <ATen/ATen.h>

#include <vtx/encoders/pooled_sources.hpp>
#include <vtx/nn/encoded.hpp>

namespace vtx {
namespace detail {

template <class Clips>
SourceFeatures extract_sources(const PooledSources& all, Clips clips, const TensorCache& cache,
                               Problems& problems) {
  SourceFeatures features;
  std::vector<at::Tensor> classes;
  for (const auto* list : {&all.sources, &all.classifiers}) {
    for (const VideoFeatures& source : *list) {
      const PooledFeatures pooled = source.extract(clips, cache, problems);
      if (list == &all.sources) features.blocks.push_back(unit_length(pooled.visual));
      classes.push_back(pooled.classes);
    }
  }
  features.classes = at::cat(classes, 1);
  return features;
}

VTX_INLINE Path source_folder(const Path& model, std::string_view kind, std::size_t index) {
  return model / std::format("{}-{}", kind, index + 1);
}

}  // namespace detail

VTX_INLINE at::Tensor SourceFeatures::joined() const { return at::cat(blocks, 1); }

VTX_INLINE at::Tensor SourceFeatures::complete() const {
  at::Tensor all = at::ones({classes.size(0)}, at::kBool);
  for (const at::Tensor& block : blocks) all.logical_and_(block.ne(0).any(1));
  return all;
}

VTX_INLINE std::vector<std::int64_t> PooledSources::widths() const {
  std::vector<std::int64_t> all(sources.size());
  std::ranges::transform(sources, all.begin(), &VideoFeatures::visual_width);
  return all;
}

VTX_INLINE std::int64_t PooledSources::width() const {
  return std::ranges::fold_left(widths(), 0L, std::plus());
}

VTX_INLINE std::vector<std::string> PooledSources::class_labels() const {
  std::vector<std::string> labels;
  for (const auto* list : {&sources, &classifiers}) {
    for (const VideoFeatures& source : *list)
      std::ranges::move(source.class_labels(), std::back_inserter(labels));
  }
  return labels;
}

VTX_INLINE SourceFeatures PooledSources::extract(std::span<const Sample> samples, const TensorCache& cache,
                                                 Problems& problems) const {
  return detail::extract_sources(*this, samples, cache, problems);
}

VTX_INLINE SourceFeatures PooledSources::extract(std::span<const Clip> clips, const TensorCache& cache,
                                                 Problems& problems) const {
  return detail::extract_sources(*this, clips, cache, problems);
}

VTX_INLINE Json PooledSources::save_to(const Path& folder) const {
  const auto save = [&](std::string_view kind, const std::vector<VideoFeatures>& list) {
    JsonArray descriptions;
    for (const VideoFeatures& source : list)
      descriptions.push_back(source.save_to(detail::source_folder(folder, kind, descriptions.size())));
    return descriptions;
  };
  return JsonObject{{"sources", save("source", sources)}, {"classifiers", save("classifier", classifiers)}};
}

VTX_INLINE PooledSources PooledSources::load(const Json& description, const Path& folder, Runtime runtime) {
  const auto open = [&](const std::string& kind) {
    std::vector<VideoFeatures> list;
    for (const Json& source : member<JsonArray>(description, kind + "s"))
      list.push_back(VideoFeatures::load(source, detail::source_folder(folder, kind, list.size()), runtime));
    return list;
  };
  PooledSources all{open("source"), open("classifier")};
  if (all.sources.empty()) throw Error("its description names no visual features");
  return all;
}

}  // namespace vtx
