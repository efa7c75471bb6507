#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <vtx/experiment/caption_row.hpp>
#include <vtx/experiment/pooled_inputs.hpp>
#include <vtx/models/lstm_captioner.hpp>

namespace vtx {

/// A recipe changes them with `static constexpr LstmCaptionOptions options{…}`, and a user with --set.
struct LstmCaptionOptions {
  int epochs = 20;
  double teacher_share = 1;  ///< of the epochs; the loss's annotation schedule takes the rest
  int batch_size = 64;
  double learning_rate = 2e-3;  ///< Adam's, which falls to zero along a cosine
  double max_gradient_norm = 5;
  double dropout = 0.5;
  std::int64_t hidden_width = 512, word_width = 300;
  int min_count = 5;  ///< rarer words are unknown
  int max_words = 20;
  int beams = 20;  ///< after training, during which validation is greedy
};

/// A recipe's `tags`: where they come from, and what the captioner does with them.
struct TagUse {
  TagSources sources = {};
  bool reranks = true, embeds = false;
};

/// The share of the tags in re-ranking is chosen by validation CIDEr-D. Rows that differ only in re-ranking
/// train once.
Row lstm_caption_row(std::string name, PooledRecipe inputs, const CaptionPolicies& policies, TagUse tags,
                     const LstmCaptionOptions& defaults);

template <>
struct RowBuilder<LstmCaptioner> {
  template <class Recipe>
  static Row build(std::string name) {
    LstmCaptionOptions defaults;
    TagUse tags;
    if constexpr (requires { Recipe::options; }) defaults = Recipe::options;
    if constexpr (requires { Recipe::tags; }) tags = Recipe::tags;
    return lstm_caption_row(std::move(name), PooledRecipe::of<Recipe>(), CaptionPolicies::of<Recipe>(), tags,
                            defaults);
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/lstm_caption_row.ipp>
#endif
