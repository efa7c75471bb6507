#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <vtx/encoders/fast.hpp>
#include <vtx/experiment/caption_row.hpp>
#include <vtx/models/vns_gru.hpp>

namespace vtx {

/// The defaults are MSVD-Indonesian's. A recipe changes them with `static constexpr VnsGruOptions
/// options{…}`, and a user with --set.
struct VnsGruOptions {
  int epochs = 50;
  double teacher_share = 0.32;  ///< of the epochs: 16 of 50
  int batch_size = 128;
  double learning_rate = 3e-4;
  double decay = 0.861;  ///< of the rate, over 1,000 updates
  /// The training set that the three above are meant for. See `scale_schedule`; 0 turns that off.
  std::int64_t schedule_captions = 48'774;
  double max_gradient_norm = 40;
  double dropout = 0.5;
  double gamma = 0.8;
  double mean_length = 0;  ///< L̄ of professional learning; 0 for the training captions' own, rounded
  bool detach_weights = false;
  std::int64_t hidden_width = 512, factor_width = 64;
  Scaling scaling = Scaling::min_max;
  int min_count = 1;  ///< rarer words are unknown
  int max_words = 20;
  int beams = 1;
  Keywords keywords = Keywords::none;  ///< the Model's
  int keyword_count = 300, tagger_epochs = 1000;
  double tagger_learning_rate = 2e-4;
};

struct ScaledSchedule {
  int batch_size;
  double learning_rate, decay_updates;
};

/// A set that is n times smaller than `schedule_captions` has n times fewer updates in an epoch. So the rate
/// is multiplied by n, up to 4; each further factor of two halves the batch, down to 16; and the rate decays
/// by as much in an epoch as it would on the full set. Larger sets keep the schedule as it is.
ScaledSchedule scale_schedule(const VnsGruOptions& options, std::int64_t training_captions);

/// The towers that a VnsGru names.
struct VnsGruTowers {
  std::string_view visual_checkpoint, text_checkpoint;
  std::function<std::shared_ptr<TextTower>(const Repository&, Runtime)> load_text;
  Runtime (*visual_runtime)(Runtime);
};

Row vns_gru_row(std::string name, const VnsGruTowers& towers, const CaptionPolicies& policies,
                const VnsGruOptions& defaults);

template <>
struct RowBuilder<VnsGruCaptioner> {
  template <class Recipe>
  static Row build(std::string name) {
    using Model = Recipe::Model;
    if constexpr (!TowerPair<Model>) {
      static_assert(false,
                    "VnsGru takes a visual tower first and any text tower third, as in VnsGru<ViTB16, …>");
    } else {
      VnsGruOptions defaults;
      if constexpr (requires { Recipe::options; }) defaults = Recipe::options;
      defaults.keywords = Model::keywords;
      return vns_gru_row(std::move(name),
                         {Model::Visual::checkpoint, Model::Text::checkpoint, Model::Text::load,
                          runtime_for<typename Model::Visual>},
                         CaptionPolicies::of<Recipe>(), defaults);
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/vns_gru_row.ipp>
#endif
