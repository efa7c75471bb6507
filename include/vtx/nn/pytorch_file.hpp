#pragma once

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

/// The tensors of a state dictionary from `torch.save`, in its zip layout or the one before PyTorch 1.6.
/// OpenAI's CLIP is published in no other form. The pickle is read as data, so the file cannot run code.
TensorMap read_pytorch_tensors(const Path& path);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/pytorch_file.ipp>
#endif
