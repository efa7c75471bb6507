#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>
#include <c10/core/Stream.h>

#include <vtx/core/config.hpp>

// Between the host and a GPU. The host queues a GPU's work and runs ahead of it. `to`, `cpu` and `item` make
// it wait until the queue is empty, and the GPU then waits for the host; nothing here does.
namespace vtx {

/// `x` on `device`. From the host it goes by way of pinned memory; only the way back waits. An undefined
/// tensor, or one that is there already, is returned.
at::Tensor upload(const at::Tensor& x, c10::Device device);

/// A tensor on its way to the host.
class Download {
 public:
  explicit Download(const at::Tensor& x);

  /// Waits for the work that was queued before the download, and for none after it.
  const at::Tensor& get() const;

 private:
  at::Tensor host_;
  std::optional<c10::Event> arrived_;
};

/// A queue whose work runs beside that of the current one. There are few, and each holds memory of its own.
c10::Stream side_stream(c10::Device device);
c10::Stream current_stream(c10::Device device);
/// Happens once the work that is now in `stream` is done.
c10::Event end_of(c10::Stream stream);

/// `infer_in_parallel` on the CPU. A GPU gets the pieces one after the other, so give it larger ones.
void infer_on(c10::Device device, std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/device.ipp>
#endif
