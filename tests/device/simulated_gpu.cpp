// A LibTorch back end on host memory and the CPU's operators, with a GPU's rules. Operators refuse tensors of
// two devices, a download arrives only when it is awaited, and whatever drains CUDA's queue counts as a wait.
#include <atomic>
#include <cstring>
#include <limits>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/resize_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <boost/scope/scope_exit.hpp>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <vtx/kernels/runtime.hpp>

#include "device/gpu.hpp"
#include "support/cuda_waits.hpp"

namespace vtx::test {
namespace simulated {

const c10::Device device(c10::kPrivateUse1, 0);
constexpr c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);

std::atomic<bool> forbids_waits = false;
thread_local bool runs_operator = false;  // whose own copies are no part of the simulation

std::mutex downloads_mutex;
std::vector<std::pair<at::Tensor, at::Tensor>> downloads;  // to and from

void deliver_downloads() {
  const std::scoped_lock lock(downloads_mutex);
  for (const auto& [to, from] : std::exchange(downloads, {})) to.copy_(from);
}

void wait_for(const std::string& cause) {
  if (runs_operator) return;
  TORCH_CHECK(!forbids_waits, cause, " makes the host wait for the GPU");
  deliver_downloads();
}

struct Memory : c10::Allocator {
  c10::Device owner;

  explicit Memory(c10::Device of) : owner(of) {}
  c10::DataPtr allocate(std::size_t bytes) override {
    void* data = c10::alloc_cpu(bytes);
    return {data, data, c10::free_cpu, owner};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
};
Memory device_memory(device), pinned_memory(c10::kCPU);

struct Hooks : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_memory; }
};

// One stream, on which all work is done as soon as it is queued.
struct Streams : c10::impl::NoOpDeviceGuardImpl<c10::kPrivateUse1> {
  c10::Device getDevice() const override { return device; }
  c10::Device exchangeDevice(c10::Device /*other*/) const override { return device; }
  c10::Stream getStream(c10::Device /*of*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
  c10::Stream getDefaultStream(c10::Device of) const override { return getStream(of); }
  c10::Stream getStreamFromGlobalPool(c10::Device of, bool /*urgent*/) const override {
    return getStream(of);
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
  void synchronizeEvent(void* /*event*/) const override { deliver_downloads(); }
};

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &device_memory, keys, c10::dtype_or_default(dtype), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides, std::optional<at::ScalarType> dtype,
                         std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                         std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, &device_memory, keys,
                                           c10::dtype_or_default(dtype));
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  const auto on_host = [](const at::Tensor& x) {
    return at::from_blob(x.data_ptr(), x.sizes(), x.strides(), at::dtype(x.scalar_type()));
  };
  if (to.numel() == 0) return to;
  const bool queued = non_blocking && (to.is_cpu() ? to : from).storage().allocator() == &pinned_memory;
  if (from.device() != to.device() && !queued) wait_for("a copy to or from the host");
  if (queued && to.is_cpu()) {
    const std::scoped_lock lock(downloads_mutex);
    downloads.emplace_back(to.fill_(std::numeric_limits<double>::quiet_NaN()), on_host(from).clone());
  } else {
    on_host(to).copy_(on_host(from));
  }
  return to;
}

at::Tensor copy_from_and_resize(const at::Tensor& from, const at::Tensor& to) {
  return copy_from(from, at::native::resize_(to, from.sizes(), std::nullopt), false);
}

void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  static const std::set<std::string> read_results{"aten::_local_scalar_dense",
                                                  "aten::nonzero",
                                                  "aten::masked_select",
                                                  "aten::equal",
                                                  "aten::bincount",
                                                  "aten::_unique2"};
  const std::string& name = op.schema().name();
  const auto require_device = [&](const c10::IValue& value) {
    if (!value.isTensor() || !value.toTensor().defined()) return;
    const at::Tensor& x = value.toTensor();
    TORCH_CHECK(!x.is_cpu() || x.unsafeGetTensorImpl()->is_wrapped_number(), name, " got a host tensor ",
                x.sizes(), " among the GPU's");
  };
  for (const c10::IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
    require_device(argument);
    if (argument.isList()) std::ranges::for_each(argument.toListRef(), require_device);
  }
  if (read_results.contains(name)) wait_for(name);
  const boost::scope::scope_exit done(
      [before = std::exchange(runs_operator, true)] { runs_operator = before; });
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

c10::Device install() {
  static Hooks hooks;
  static const Streams streams;
  c10::register_privateuse1_backend("simulated");
  at::RegisterPrivateUse1HooksInterface(&hooks);
  c10::impl::registerDeviceGuard(device.type(), &streams);
  c10::SetAllocator(device.type(), &device_memory);

  const auto on_cpu = [] { return torch::CppFunction::makeFromBoxedFunction<run_on_cpu>(); };
  static torch::Library all = MAKE_TORCH_LIBRARY_IMPL(_, PrivateUse1),
                        own = MAKE_TORCH_LIBRARY_IMPL(aten, PrivateUse1);
  all.fallback(on_cpu());
  own.impl("empty.memory_format", empty)
      .impl("empty_strided", empty_strided)
      .impl("_copy_from", copy_from)
      .impl("_copy_from_and_resize", copy_from_and_resize)
      .impl("resize_", at::native::resize_)
      .impl("as_strided", at::native::as_strided_tensorimpl)
      .impl("view", at::native::view)
      .impl("_reshape_alias", at::native::_reshape_alias)
      .impl("unfold", at::native::unfold)
      .impl("record_stream", [](at::Tensor& /*x*/, c10::Stream /*stream*/) {})
      .impl("_has_compatible_shallow_copy_type", [](const at::Tensor&, const at::Tensor&) { return true; });
  // These have defaults for an unknown device, which throw or are not what CUDA does.
  for (const char* name : {"convolution", "convolution_backward", "native_layer_norm"})
    own.impl(name, on_cpu());
  return device;
}

}  // namespace simulated

c10::Device gpu() {
  static const c10::Device chosen = [] {
    const c10::Device real = RuntimeOptions().start().device;
    return real.is_cpu() ? simulated::install() : real;
  }();
  return chosen;
}

void forbid_waits(bool on) {
  simulated::forbids_waits = on;
  forbid_cuda_waits(on);
}

// Autograd counts the devices at its first backward pass.
[[maybe_unused]] const c10::Device before_any_test = gpu();

}  // namespace vtx::test
