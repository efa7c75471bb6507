#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/fast.hpp>
#include <vtx/encoders/fused_towers.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/models/video_tags.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

/// The towers and tag sources of a model that reads PooledSources and word vectors, as values.
struct PooledRecipe {
  struct Visual {
    std::string_view checkpoint;
    Runtime (*runtime)(Runtime);
  };
  std::vector<Visual> visual;
  NamedTower<TextTower> text;
  FrameSampling frames;
  TagSources tags = {};

  template <class Recipe>
  static PooledRecipe of() {
    using Model = Recipe::Model;
    if constexpr (!FusedTowers<typename Model::Visual, VisualTower> ||
                  !TextTowerPolicy<typename Model::Text>) {
      static_assert(
          false,
          "this model takes visual towers first and a text tower last, as in Fused<ViTB16, DinoV2Small>");
    } else if constexpr (!requires { requires FrameSampler<typename Recipe::Frames>; }) {
      static_assert(false, "this recipe needs a frame sampler, as in `using Frames = OnePerSecond<12>`");
    } else {
      return {listed(typename Model::Visual()),
              {Model::Text::checkpoint, Model::Text::load},
              frame_sampling<typename Recipe::Frames>()};
    }
  }

  /// A row with these towers, the `settings` and those of any tags. It lacks `check` and `run`.
  Row row(std::string name, JsonObject settings) const;

 private:
  template <class... Members>
  static std::vector<Visual> listed(Fused<Members...> /*towers*/) {
    return {{Members::checkpoint, runtime_for<Members>}...};
  }
  template <class Single>
  static std::vector<Visual> listed(Single /*tower*/) {
    return listed(Fused<Single>());
  }
};

/// The settings of a row with tags.
struct TagOptions {
  int tag_words = 512;  ///< the most frequent content words of the training captions
  int neighbours = 10;
  int tagger_epochs = 1000;
  double tagger_learning_rate = 2e-4;
  std::string classifier = {};  ///< one more checkpoint with named classes, which gives tags alone
};

/// Opens a PooledRecipe's inputs, with what the user put in their place. Both arguments must outlive it.
class PooledInputs {
 public:
  PooledInputs(const PooledRecipe& recipe, const RowContext& context) : recipe_(recipe), context_(context) {}

  void check(Problems& problems) const;

  /// One source for each tower, then --motion, then each of --visual-features, which replace the recipe's
  /// towers.
  /// --visual is read as FusedVisual reads it.
  PooledSources sources() const;
  /// Throws an Error that lists the clips that cannot be read.
  SourceFeatures features(const PooledSources& sources, Split split) const;
  /// From --word-vectors at the file's own width, else from the text tower.
  at::Tensor word_vectors(const Vocabulary& vocabulary, std::int64_t width) const;

  /// Null if the recipe has no tags. A class is named by the tag that the text tower puts nearest to its
  /// label, which also serves captions in another language than the labels'.
  std::shared_ptr<VideoTags> fit_tags(const PooledSources& sources, const SourceFeatures& train,
                                      const SourceFeatures& validation) const;

 private:
  std::shared_ptr<TextTower> text_tower() const;
  at::Tensor words_of_classes(const std::vector<std::string>& labels, const Words& words) const;

  const PooledRecipe& recipe_;
  const RowContext& context_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/pooled_inputs.ipp>
#endif
