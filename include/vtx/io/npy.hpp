#pragma once

#include <cstdint>
#include <span>

#include <xtensor/containers/xarray.hpp>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Writes row-major `values` atomically, as float32.
void write_npy(const Path& path, std::span<const float> values, std::span<const std::int64_t> shape,
               Durability durability = Durability::synced);

/// Reads float16, float32 or float64 of either byte order, in C or Fortran order. The result is row-major.
xt::xarray<float> read_npy(const Path& path);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/npy.ipp>
#endif
