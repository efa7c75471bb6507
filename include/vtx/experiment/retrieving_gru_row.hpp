#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <vtx/experiment/caption_row.hpp>
#include <vtx/models/retrieving_gru.hpp>

namespace vtx {

/// A recipe changes them with `static inline const RetrievingGruOptions options{…}`, and a user with --set.
struct RetrievingGruOptions {
  /// To learn beside the dataset's own, separated by spaces. One that it has no captions in is left out.
  std::string languages = {};
  int epochs = 4;
  int batch_size = 64;  ///< smaller if an epoch would have fewer than 50 updates
  double learning_rate = 6e-3;
  double dropout = 0.15;
  double ridge = 0.3;
  double retrieval_weight = 1, smoothing = 0.5;
  std::int64_t hidden_width = 256, factor_width = 48, word_width = 192;
  int min_count = 5;  ///< rarer words are unknown, unless a tenth of the text would be
  int max_words = 20;
  int beams = 3;
};

/// The towers that a RetrievingGru names.
struct RetrievingGruTowers {
  std::vector<NamedTower<VisualTower>> visual;
  NamedTower<TextTower> text;
};

Row retrieving_gru_row(std::string name, const RetrievingGruTowers& towers, const CaptionPolicies& policies,
                       const RetrievingGruOptions& defaults);

template <>
struct RowBuilder<RetrievingGruCaptioner> {
  template <class Recipe>
  static Row build(std::string name) {
    using Model = Recipe::Model;
    if constexpr (!FusedTowers<typename Model::Visual, VisualTower> ||
                  !TextTowerPolicy<typename Model::Text>) {
      static_assert(false,
                    "RetrievingGru takes visual towers and then any text tower, as in "
                    "RetrievingGru<Fused<ViTB16, DinoV2Small>>");
    } else {
      RetrievingGruOptions defaults;
      if constexpr (requires { Recipe::options; }) defaults = Recipe::options;
      return retrieving_gru_row(
          std::move(name),
          {members_of<VisualTower>(typename Model::Visual()), {Model::Text::checkpoint, Model::Text::load}},
          CaptionPolicies::of<Recipe>(), defaults);
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieving_gru_row.ipp>
#endif
