#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <vtx/experiment/pooled_inputs.hpp>
#include <vtx/losses/embedding_losses.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/w2vv_retriever.hpp>

namespace vtx {

/// The defaults are Word2VisualVec's. A recipe changes them with `static constexpr W2vvOptions options{…}`,
/// and a user with --set.
struct W2vvOptions {
  int epochs = 100;
  int patience = 11;  ///< epochs without a higher validation `v2t_mir`, after which training stops
  int batch_size = 100;
  double learning_rate = 1e-4;
  double decay = 1;  ///< of the rate, in an epoch
  int plateau = 1;   ///< epochs without a gain after which a rate that has served three is halved
  double max_gradient_norm = 5;
  double dropout = 0.2;
  std::int64_t hidden_width = 2048, gru_width = 1024, word_width = 500;
  int min_count = 5;  ///< rarer words count only in the mean of word vectors
};
inline constexpr W2vvOptions w2vv_plus_plus_options{
    .patience = 10, .batch_size = 128, .decay = 0.99, .plateau = 3, .max_gradient_norm = 2};

/// A recipe's `fusion` of several towers. `early` joins their features for one network. The others train a
/// network for each tower, and take the mean of their cosines or of their ranks. Ranks depend on the whole
/// list of candidates, so such a row saves no model.
enum class Fusion { early, scores, ranks };

/// A Word2VisualVec recipe's policies, as values.
struct W2vvRecipe {
  PooledRecipe inputs;
  SentenceScales scales;
  bool common_space;
  at::Tensor (*loss)(const at::Tensor&, const at::Tensor&);
  JsonObject (*metrics)(const RetrievalRanks&);
  W2vvOptions options;
  Fusion fusion = Fusion::early;
  int audio_words = 0;
};

/// Its metrics include `v2t_mir`, by which it chooses the epoch and the weights of the tags' sources. Rows
/// train a network that they have in common once.
Row w2vv_row(std::string name, const W2vvRecipe& recipe);

template <>
struct RowBuilder<W2vvRetriever> {
  template <class Recipe>
  static Row build(std::string name) {
    using Model = Recipe::Model;
    if constexpr (!requires { requires EmbeddingLoss<typename Recipe::Loss>; }) {
      static_assert(false, "a Word2VisualVec recipe needs a loss, as in `using Loss = SquaredError`");
    } else if constexpr (Model::common_space && !Recipe::Loss::trains_clips) {
      static_assert(
          false,
          "W2VV++ learns both sides, so it needs a ranking loss, as in `using Loss = HardestNegative<>`");
    } else if constexpr (!requires(const RetrievalRanks& ranks) { Recipe::Metrics::evaluate(ranks); }) {
      static_assert(
          false, "a Word2VisualVec recipe needs rank metrics, as in `using Metrics = MetricSet<MedianRank>`");
    } else {
      W2vvRecipe recipe{
          PooledRecipe::of<Recipe>(), Model::scales,
          Model::common_space,        Recipe::Loss::loss,
          Recipe::Metrics::evaluate,  Model::common_space ? w2vv_plus_plus_options : W2vvOptions()};
      if constexpr (requires { Recipe::options; }) recipe.options = Recipe::options;
      if constexpr (requires { Recipe::fusion; }) recipe.fusion = Recipe::fusion;
      if constexpr (requires { Recipe::refinement; }) recipe.inputs.tags = Recipe::refinement;
      if constexpr (requires { typename Recipe::Audio; }) recipe.audio_words = Recipe::Audio::words;
      return w2vv_row(std::move(name), recipe);
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/w2vv_row.ipp>
#endif
