#pragma once

#include <c10/core/Device.h>

namespace vtx::test {

/// The GPU under test: a real one if there is any, and otherwise that of simulated_gpu.cpp.
c10::Device gpu();

/// While it is on, whatever would make the host wait for the GPU's queue throws instead.
void forbid_waits(bool on);

struct NoWaits {
  NoWaits() { forbid_waits(true); }
  NoWaits(const NoWaits&) = delete;
  NoWaits& operator=(const NoWaits&) = delete;
  ~NoWaits() { forbid_waits(false); }
};

}  // namespace vtx::test
