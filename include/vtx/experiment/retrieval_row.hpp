#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <vtx/experiment/retrieval_options.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/experiment/row_towers.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/metrics/rescoring.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>
#include <vtx/train/retrieval_task.hpp>

namespace vtx {

/// A retrieval recipe, as values.
struct RetrievalRecipe {
  RowTower<VisualTower> visual;
  RowTower<TextTower> text;
  FrameSampling frames;
  PartFactory<TemporalEncoder> temporal;
  PartFactory<Similarity> similarity, unmasked_similarity;
  RetrievalObjective objective;
  JsonObject (*metrics)(const RetrievalRanks&);
  struct {
    std::string_view name;
    bool transductive;
    ScoreMatrix (*rescore)(ScoreMatrix, Direction, const RescoringInputs&);
  } rescoring;
  RetrievalOptions options = {};
  /// The defaults in place of `options` when the towers turn out to share no space.
  std::optional<RetrievalOptions> projected_options = {};
  /// Nothing is trained, so the towers must share a space.
  bool zero_shot = false;
  /// How the recipe differs from its paper, shown beside published figures.
  std::string_view departures = {};
};

Row retrieval_row(std::string name, RetrievalRecipe recipe);

namespace detail {

template <class Recipe>
struct BatchesOf : std::type_identity<ShuffledPairs> {};
template <class Recipe>
  requires requires { typename Recipe::Batches; }
struct BatchesOf<Recipe> : std::type_identity<typename Recipe::Batches> {};

template <class Recipe>
struct RescoringOf : std::type_identity<NoRescoring> {};
template <class Recipe>
  requires requires { typename Recipe::Rescoring; }
struct RescoringOf<Recipe> : std::type_identity<typename Recipe::Rescoring> {};

// Other similarities have one form.
template <class Score>
struct UnmaskedForm : std::type_identity<Score> {};
template <MultiGrainedOptions Terms>
struct UnmaskedForm<MultiGrainedWith<Terms>>
    : std::type_identity<MultiGrainedWith<MultiGrainedOptions{
          Terms.sentence_clip, Terms.word_clip, Terms.sentence_frame, Terms.word_frame, false}>> {};

}  // namespace detail

template <>
struct RowBuilder<Retriever> {
  template <class Recipe>
  static Row build(std::string name) {
    using Batches = detail::BatchesOf<Recipe>::type;
    using Rescore = detail::RescoringOf<Recipe>::type;
    if constexpr (!TowerPair<typename Recipe::Model::Towers>) {
      static_assert(false,
                    "DualEncoder takes a visual and a text tower first, as in Towers<ViTB16, XlmRoberta>");
    } else if constexpr (!TemporalPolicy<typename Recipe::Model::Temporal>) {
      static_assert(false, "DualEncoder takes a temporal encoder second, such as MeanPool");
    } else if constexpr (!requires { requires RetrievalLoss<typename Recipe::Loss>; }) {
      static_assert(false, "a retrieval recipe needs a loss, as in `using Loss = Contrastive<MultiGrained>`");
    } else if constexpr (!requires { requires FrameSampler<typename Recipe::Frames>; }) {
      static_assert(false,
                    "a retrieval recipe needs a frame sampler, as in `using Frames = OnePerSecond<12>`");
    } else if constexpr (!requires(const RetrievalRanks& ranks) { Recipe::Metrics::evaluate(ranks); }) {
      static_assert(false,
                    "a retrieval recipe needs rank metrics, as in `using Metrics = MetricSet<MedianRank>`");
    } else if constexpr (!BatchSampler<Batches>) {
      static_assert(false, "a retrieval recipe's Batches must be a batch sampler, such as GroupedByClip<4>");
    } else if constexpr (!Rescoring<Rescore>) {
      static_assert(false, "a retrieval recipe's Rescoring must be one such as DualSoftmax or QbNorm<>");
    } else {
      using Model = Recipe::Model;
      using Score = Recipe::Loss::Score;
      RetrievalRecipe values{
          .visual = RowTower<VisualTower>::of<typename Model::Towers::Visual>(),
          .text = RowTower<TextTower>::of<typename Model::Towers::Text>(),
          .frames = frame_sampling<typename Recipe::Frames>(),
          .temporal = PartFactory<TemporalEncoder>::of<typename Model::Temporal>(),
          .similarity = PartFactory<Similarity>::of<Score>(),
          .unmasked_similarity = PartFactory<Similarity>::of<typename detail::UnmaskedForm<Score>::type>(),
          .objective = {Batches::epoch, Recipe::Loss::loss},
          .metrics = Recipe::Metrics::evaluate,
          .rescoring = {Rescore::name, Rescore::transductive, Rescore::rescore}};
      if constexpr (requires { Recipe::options; }) values.options = Recipe::options;
      if constexpr (requires { Recipe::projected_options; })
        values.projected_options = Recipe::projected_options;
      if constexpr (requires { Recipe::zero_shot; }) values.zero_shot = Recipe::zero_shot;
      if constexpr (requires { Recipe::departures; }) values.departures = Recipe::departures;
      return retrieval_row(std::move(name), std::move(values));
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieval_row.ipp>
#endif
