#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/encoders/tower_source.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/nn/module.hpp>

namespace vtx {

struct TowerShape {
  std::int64_t width = 0, layers = 0, heads = 0;
  bool operator==(const TowerShape&) const = default;
};

/// What visual and text towers share. A tower starts frozen, and then any number of threads may run it.
class Tower : public Module {
 public:
  TowerShape shape;
  std::int64_t output_width = 0;
  /// Towers with the same non-empty `space` were trained to be compared, and need no projection.
  std::string space;
  Runtime runtime;
  /// Where the tower came from, if from a checkpoint.
  std::optional<TowerSource> source;
  /// If not, what a saved model records in its place.
  JsonObject origin;

  bool is_pretrained() const { return source && !source->is_untrained(); }
  bool is_frozen() const { return trainable_state_of(*this).empty(); }
  void run_on(Runtime chosen);
  /// `runtime`, but without int8 and merging if any part of the tower is being trained.
  Runtime allowed_runtime() const;
  /// Packs the weights now rather than at the first use.
  void warm_up() const;

  /// For cache keys. Besides the weights' files it covers the tower's output on a fixed input, so any change
  /// to its code, preprocessing or precision gives another identity with no version to remember.
  std::string identity() const;

  /// Returns a description for `open_saved_tower`. A pretrained hub checkpoint is pinned to its commit, and
  /// any other's files are copied to `folder/role`. Weights that those lack go to `folder/role.safetensors`.
  Json save_to(const Path& folder, const std::string& role) const;
  void load_trained_weights(const Path& file);

 protected:
  virtual TensorMap probe() const = 0;

 private:
  Path trained_weights_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/tower.ipp>
#endif
