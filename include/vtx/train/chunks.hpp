#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <vtx/encoders/tower.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/train/memory_plan.hpp>

namespace vtx {

/// Takes one batch through the towers a chunk at a time. A chunk whose activations no longer fit the plan
/// keeps only its features, and runs again when their gradients arrive (Gao et al. 2021). Memory therefore
/// does not grow with the batch, and every pair keeps all its negatives. Both ways give the same bits.
class Chunks {
 public:
  using Items = std::span<const std::int64_t>;

  explicit Chunks(MemoryPlan plan = {});

  /// `encode`'s result for each chunk of `items`, which it must give again until the backward pass ends.
  /// `tokens` is what an item puts through the tower's blocks, or 0 if that is unknown. With gradients off,
  /// chunks run side by side.
  std::vector<Ragged> run(const Tower& tower, Items items,
                          const std::function<std::int64_t(std::int64_t)>& tokens,
                          const std::function<Ragged(Items)>& encode);

  /// How many chunks so far will run forward twice.
  std::int64_t recomputed_count() const { return recomputed_count_; }

 private:
  MemoryPlan plan_;
  double free_bytes_;
  std::int64_t recomputed_count_ = 0;
};

/// MemoryPlan's own on the CPU, and two fifths of a GPU's memory.
double default_activation_gib(c10::Device device);

/// The sequences of all `parts`, in order. There must be at least one part.
Ragged concatenate(std::span<const Ragged> parts);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/chunks.ipp>
#endif
