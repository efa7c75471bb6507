#pragma once

#include <string_view>

#include <torch/nn/module.h>

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

using Module = torch::nn::Module;

/// Gives the parameters memory of their own and gradients. Modules built from Weights start frozen.
void make_trainable(Module& module);

/// Parameters and buffers by name. They share the module's memory.
TensorMap state_of(const Module& module);
TensorMap trainable_state_of(const Module& module);

/// Gives each tensor of `state` a copy of its namesake in `stored`, which `source` names in errors.
void restore(const TensorMap& state, const TensorMap& stored, std::string_view source);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/module.ipp>
#endif
