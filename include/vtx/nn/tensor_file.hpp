#pragma once

#include <map>
#include <string>

#include <ATen/core/Tensor.h>

#include <vtx/io/files.hpp>

namespace vtx {

using TensorMap = std::map<std::string, at::Tensor>;

/// The content of a safetensors file.
struct TensorFile {
  TensorMap tensors;
  std::map<std::string, std::string> metadata = {};
};

/// The tensors are read-only views of the mapped file: clone one before changing it.
TensorFile read_tensors(const Path& path);
void write_tensors(const Path& path, const TensorFile& file, Durability durability = Durability::synced);

/// A checksum of the tensors' names, types, shapes and values.
std::string fingerprint(const TensorMap& tensors);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/tensor_file.ipp>
#endif
