#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// Several towers of one kind, whose vectors are joined end to end.
template <class... Members>
struct Fused {};

/// A TowerPolicy as a value.
template <class Base>
struct NamedTower {
  std::string_view checkpoint;
  std::function<std::shared_ptr<Base>(const Repository&, Runtime)> load;
};

/// The members of a Fused type. A single tower is a list of one.
template <class Base, TowerPolicy<Base>... Members>
std::vector<NamedTower<Base>> members_of(Fused<Members...> /*towers*/) {
  return {{Members::checkpoint, Members::load}...};
}
template <class Base, TowerPolicy<Base> Single>
std::vector<NamedTower<Base>> members_of(Single /*tower*/) {
  return members_of<Base>(Fused<Single>());
}

template <class T, class Base>
concept FusedTowers = requires { members_of<Base>(T()); };

static_assert(FusedTowers<Fused<ViTB16, DinoV2Small>, VisualTower> && FusedTowers<XlmRoberta, TextTower>);

/// Frozen visual towers that give one vector for a clip: each tower's mean over frames of unit length.
class FusedVisual {
 public:
  /// `chosen` is --visual: checkpoints separated by commas, which take the place of the members. Those beyond
  /// the number of members are not used, so that a table's rows still add one tower at a time.
  FusedVisual(std::span<const NamedTower<VisualTower>> members, const std::string& chosen,
              FrameSampling frames, Runtime runtime);
  /// Opens what `save_to` described.
  FusedVisual(const Json& description, const Path& folder, Runtime runtime);
  Json save_to(const Path& folder) const;

  std::span<const std::shared_ptr<VisualTower>> towers() const { return towers_; }
  const FrameSampling& frames() const { return frames_; }
  std::vector<std::int64_t> widths() const;
  std::int64_t width() const { return std::ranges::fold_left(widths(), 0L, std::plus()); }

  /// Each tower's own features, one sequence a clip. That of a clip in `problems` is empty.
  std::vector<Ragged> frame_features(std::span<const Sample> samples, const TensorCache& cache,
                                     Problems& problems) const;
  /// fp32 [clips, width], from `frame_features`.
  static at::Tensor pool(std::span<const Ragged> features);
  at::Tensor embed(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const {
    return pool(frame_features(samples, cache, problems));
  }

 private:
  std::vector<std::shared_ptr<VisualTower>> towers_;
  FrameSampling frames_;
};

/// Text towers that give one vector for a sentence: each tower's, of unit length.
class FusedText {
 public:
  static constexpr int max_tokens = 64;

  /// `chosen` is --text, read as FusedVisual reads --visual.
  FusedText(std::span<const NamedTower<TextTower>> members, const std::string& chosen, Runtime runtime);
  FusedText(const Json& description, const Path& folder, Runtime runtime);
  Json save_to(const Path& folder) const;

  std::span<const std::shared_ptr<TextTower>> towers() const { return towers_; }
  std::vector<std::int64_t> widths() const;
  std::int64_t width() const { return std::ranges::fold_left(widths(), 0L, std::plus()); }

  /// fp32 [sentences, width].
  at::Tensor embed(std::span<const std::string> sentences, const TensorCache& cache) const;

 private:
  std::vector<std::shared_ptr<TextTower>> towers_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/fused_towers.ipp>
#endif
