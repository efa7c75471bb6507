#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <vtx/core/config.hpp>

// A TensorBoard event file is a start record and then one record for each event.
namespace vtx {

struct TaggedScalar {
  std::string tag;
  double value;
};

/// `time_s` is since 1970.
std::string tensorboard_start(double time_s);
std::string tensorboard_event(double time_s, std::int64_t step, std::span<const TaggedScalar> scalars);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/tensorboard.ipp>
#endif
