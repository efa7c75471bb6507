#pragma once

#include <string>
#include <utility>
#include <vector>

#include <vtx/experiment/row.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/train/fit_aligned.hpp>

namespace vtx {

/// An Aligned recipe's policies, as values.
struct AlignedRecipe {
  std::vector<NamedTower<VisualTower>> visual;
  std::vector<NamedTower<TextTower>> text;
  FrameSampling frames;
  JsonObject (*metrics)(const RetrievalRanks&);
  AlignedOptions options = {};
};

/// Its metrics include `<source language>_t2v_r1`, of the same model, if the test clips have such captions.
Row aligned_row(std::string name, const AlignedRecipe& recipe);

template <>
struct RowBuilder<AlignedRetriever> {
  template <class Recipe>
  static Row build(std::string name) {
    using Visual = Recipe::Model::Visual;
    using Text = Recipe::Model::Text;
    if constexpr (!FusedTowers<Visual, VisualTower> || !FusedTowers<Text, TextTower>) {
      static_assert(false,
                    "Aligned takes visual and then text towers, as in Aligned<Fused<ViTB16>, XlmRoberta>");
    } else if constexpr (!requires { requires FrameSampler<typename Recipe::Frames>; }) {
      static_assert(false,
                    "an aligned recipe needs a frame sampler, as in `using Frames = OnePerSecond<12>`");
    } else if constexpr (!requires(const RetrievalRanks& ranks) { Recipe::Metrics::evaluate(ranks); }) {
      static_assert(false,
                    "an aligned recipe needs rank metrics, as in `using Metrics = MetricSet<MedianRank>`");
    } else {
      AlignedRecipe recipe{members_of<VisualTower>(Visual()), members_of<TextTower>(Text()),
                           frame_sampling<typename Recipe::Frames>(), Recipe::Metrics::evaluate};
      if constexpr (requires { Recipe::options; }) recipe.options = Recipe::options;
      return aligned_row(std::move(name), recipe);
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/aligned_row.ipp>
#endif
