#pragma once

#include <optional>
#include <string>

#include <vtx/nn/tensor_file.hpp>
#include <vtx/train/state.hpp>

namespace vtx {

/// The tensors of a run in progress. `weights` and `optimizer` share memory with the live ones.
struct TrainTensors {
  TensorMap weights, optimizer, best_weights;
};

/// One safetensors file, replaced atomically.
void save_checkpoint(const Path& path, const std::string& identity, const TrainState& state,
                     const TrainTensors& tensors);

/// Restores `tensors` and returns the state, if `path` exists. A checkpoint of another run is an error.
std::optional<TrainState> resume_checkpoint(const Path& path, const std::string& identity,
                                            TrainTensors& tensors);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/checkpoint.ipp>
#endif
