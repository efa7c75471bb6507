#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/io/hub.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/weights.hpp>

namespace vtx {

struct TowerShape {
  std::int64_t width = 0, layers = 0, heads = 0;
  bool operator==(const TowerShape&) const = default;
};

/// A checkpoint being opened. It remembers the files that were read, which are all that the tower needs.
class TowerSource {
 public:
  explicit TowerSource(Repository repository);

  const Repository& repository() const { return repository_; }
  const Json& config() const { return config_; }
  std::string model_type() const { return member_or<std::string>(config_, "model_type", ""); }
  /// Null if there is no such file.
  Json optional_json(const std::string& name);
  Checkpoint weights(const std::string& subfolder = "");
  void record(const std::string& name) { files_.push_back(name); }
  const std::vector<std::string>& files() const { return files_; }

 private:
  Repository repository_;
  Json config_;
  std::vector<std::string> files_;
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

  bool is_frozen() const { return trainable_state_of(*this).empty(); }
  void run_on(Runtime chosen);
  /// Packs the weights now rather than at the first use.
  void warm_up() const;

  /// For cache keys. Besides the weights' files it covers the tower's output on a fixed input, so any change
  /// to its code, preprocessing or precision gives another identity with no version to remember.
  std::string identity() const;

  /// Returns a description for `open_saved_tower`. A hub checkpoint is pinned to its commit; a local one is
  /// copied to `folder/role`; weights that were trained go to `folder/role.safetensors`.
  Json save_to(const Path& folder, const std::string& role) const;
  void load_trained_weights(const Path& file);

 protected:
  virtual TensorMap probe() const = 0;

 private:
  Path trained_weights_;
};

/// Opens what Tower::save_to wrote, where `model` holds its description under `role`.
template <class Load>
auto open_saved_tower(const Json& model, const Path& folder, const std::string& role, Runtime runtime,
                      Load load) {
  const auto description = member<Json>(model, role);
  auto tower = load(
      Repository(member_or(description, "hub", std::filesystem::absolute(folder / role).string())), runtime);
  if (member<bool>(description, "trained")) tower->load_trained_weights(folder / (role + ".safetensors"));
  return tower;
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/tower.ipp>
#endif
