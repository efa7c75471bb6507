#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <vtx/encoders/towers.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/retriever.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/retrieval_task.hpp>

namespace vtx {

/// A recipe changes these with `static constexpr RetrievalOptions options{…}`, and a user with --set.
struct RetrievalOptions {
  Freeze freeze = Freeze::both;
  int epochs = 5;
  int batch_size = 128;
  double learning_rate = 1e-4;        ///< of the head
  double tower_learning_rate = 1e-7;  ///< of towers that are not frozen
  double weight_decay = 0.2;          ///< on matrices
  double warmup = 0.1;                ///< the share of all updates
  double max_gradient_norm = 1;
  double dropout = 0;                   ///< on tower features before a projection
  std::int64_t projection_width = 512;  ///< for towers that are not aligned
  int max_words = 32;
};

/// A retrieval recipe's policies, as values.
struct RetrievalPolicies {
  std::string_view visual_checkpoint, text_checkpoint;
  std::function<std::shared_ptr<VisualTower>(const Repository&, Runtime)> load_visual;
  std::function<std::shared_ptr<TextTower>(const Repository&, Runtime)> load_text;
  FrameSampling frames;
  PartFactory<TemporalEncoder> temporal;
  PartFactory<Similarity> similarity;
  RetrievalObjective objective;
  JsonObject (*metrics)(const RetrievalRanks&);
};

Row retrieval_row(std::string name, const RetrievalPolicies& policies, const RetrievalOptions& defaults);

template <>
struct RowBuilder<Retriever> {
  template <class Recipe>
  static Row build(std::string name) {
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
    } else if constexpr (!BatchSampler<decltype(batches<Recipe>())>) {
      static_assert(false, "a retrieval recipe's Batches must be a batch sampler, such as GroupedByClip<4>");
    } else {
      using Visual = Recipe::Model::Towers::Visual;
      using Text = Recipe::Model::Towers::Text;
      RetrievalOptions defaults;
      if constexpr (requires { Recipe::options; }) defaults = Recipe::options;
      return retrieval_row(std::move(name),
                           {.visual_checkpoint = Visual::checkpoint,
                            .text_checkpoint = Text::checkpoint,
                            .load_visual = Visual::load,
                            .load_text = Text::load,
                            .frames = frame_sampling<typename Recipe::Frames>(),
                            .temporal = PartFactory<TemporalEncoder>::of<typename Recipe::Model::Temporal>(),
                            .similarity = PartFactory<Similarity>::of<typename Recipe::Loss::Score>(),
                            .objective = {decltype(batches<Recipe>())::epoch, Recipe::Loss::loss},
                            .metrics = Recipe::Metrics::evaluate},
                           defaults);
    }
  }

 private:
  template <class Recipe>
  static auto batches() {
    if constexpr (requires { typename Recipe::Batches; }) {
      return typename Recipe::Batches();
    } else {
      return ShuffledPairs();
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieval_row.ipp>
#endif
