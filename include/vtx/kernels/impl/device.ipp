#include <cstring>

#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/runtime.hpp>

namespace vtx {
namespace detail {

// LibTorch reuses such memory, but only once the copies that were queued from or to it are done.
VTX_INLINE at::Tensor pinned_like(const at::Tensor& x) {
  return at::empty(x.sizes(), at::dtype(x.scalar_type()).pinned_memory(true));
}

}  // namespace detail

VTX_INLINE at::Tensor upload(const at::Tensor& x, c10::Device device) {
  if (!x.defined() || x.device() == device) return x;
  if (!x.is_cpu() || device.is_cpu() || x.requires_grad()) return x.to(device);
  if (x.numel() == 0) return at::empty(x.sizes(), x.options().device(device));
  const at::Tensor pinned = detail::pinned_like(x);
  // Not copy_, which would start a team of threads for each thread that prefetches.
  std::memcpy(pinned.data_ptr(), x.contiguous().const_data_ptr(), x.nbytes());
  return pinned.to(device, x.scalar_type(), /*non_blocking=*/true);
}

VTX_INLINE Download::Download(const at::Tensor& x) : host_(x.detach()) {
  if (x.is_cpu()) return;
  host_ = detail::pinned_like(x).copy_(host_, /*non_blocking=*/true);
  arrived_ = end_of(current_stream(x.device()));
}

VTX_INLINE const at::Tensor& Download::get() const {
  if (arrived_) arrived_->synchronize();
  return host_;
}

VTX_INLINE c10::Stream side_stream(c10::Device device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
}

VTX_INLINE c10::Stream current_stream(c10::Device device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

VTX_INLINE c10::Event end_of(c10::Stream stream) {
  c10::Event event(stream.device_type());
  event.record(stream);
  return event;
}

VTX_INLINE void infer_on(c10::Device device, std::int64_t count,
                         const std::function<void(std::int64_t)>& work) {
  if (device.is_cpu()) return infer_in_parallel(count, work);
  const c10::AutoGradMode no_gradients(false);
  for (std::int64_t piece = 0; piece < count; ++piece) work(piece);
}

}  // namespace vtx
