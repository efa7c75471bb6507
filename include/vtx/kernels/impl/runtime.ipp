#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <malloc.h>

#include <vtx/core/error.hpp>
#include <vtx/core/launch.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/kernels/runtime.hpp>

namespace vtx {
namespace detail {

#if defined(VTX_WITH_KERNELS) && (defined(__AVX512BF16__) || defined(__ARM_FEATURE_BF16))
inline constexpr Precision fastest_precision = Precision::bf16;
#else
inline constexpr Precision fastest_precision = Precision::fp32;
#endif

inline constexpr std::array<std::string_view, 4> precision_names{"fp32", "bf16", "fp16", "int8"};

VTX_INLINE int count_devices(c10::DeviceType type) {
  return c10::impl::hasDeviceGuardImpl(type) ? c10::impl::getDeviceGuardImpl(type)->deviceCount() : 0;
}

// A back end that was added to LibTorch goes by its own name, as the tests' simulated GPU does.
VTX_INLINE c10::Device parse_gpu(const std::string& name) {
  const auto refusal = [&] {
    return UsageError("--device must be auto, cpu, cuda or cuda:N, not '{}'", name);
  };
  try {
    const c10::Device device(name);
    // LibTorch keeps 8 bits of the number.
    if ((device.is_cuda() || device.is_privateuseone()) && device.str() == name) return device;
  } catch (const c10::Error&) {
    throw refusal();
  }
  throw refusal();
}

VTX_INLINE c10::Device find_device(const std::string& name) {
  if (name == "cpu" || (name == "auto" && count_devices(c10::kCUDA) == 0)) return c10::kCPU;
  const c10::Device wanted = name == "auto" ? c10::kCUDA : parse_gpu(name);
  const int count = count_devices(wanted.type());
  if (!c10::impl::hasDeviceGuardImpl(wanted.type()))
    throw Error("--device {}: this build's LibTorch is for the CPU alone; see docs/gpu.md", name);
  if (count == 0)
    throw Error("--device {}: no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES", name);
  if (wanted.index() >= count)
    throw Error("--device {}: the GPUs here are numbered 0 to {}", name, count - 1);
  if (wanted.has_index()) return wanted;
  return {wanted.type(), static_cast<c10::DeviceIndex>(launch().local_rank % count)};
}

// Returns its fastest precision.
VTX_INLINE Precision start_gpu(c10::Device gpu) {
  at::accelerator::setDeviceIndex(gpu.index());
  at::globalContext().setAllowTF32CuDNN(false);  // fp32 is what the CPU is compared in
  // cuDNN makes a plan for each new length, which costs more than it gains over flash attention.
  at::globalContext().setSDPUseCuDNN(false);
  const bool from_ampere =
      gpu.is_cuda() && at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
  return from_ampere ? Precision::bf16 : Precision::fp16;
}

}  // namespace detail

VTX_INLINE std::string_view name_of(Precision precision) {
  return detail::precision_names[std::to_underlying(precision)];
}

VTX_INLINE c10::ScalarType dtype_of(Precision precision) {
  if (precision == Precision::int8) precision = detail::fastest_precision;
  if (precision == Precision::fp16) return c10::kHalf;
  return precision == Precision::bf16 ? c10::kBFloat16 : c10::kFloat;
}

VTX_INLINE void RuntimeOptions::add_to(CommandLine& line) {
  line.option("device", device, "auto, cpu, cuda or cuda:N")
      .option("precision", precision, "auto, fp32, bf16, fp16 (GPU) or int8 (CPU)")
      .option("threads", threads, "Threads to use; 0 for all")
      .flag("fast", fast, "Run frozen towers in int8 and merge similar tokens: faster, and less exact");
}

VTX_INLINE Runtime RuntimeOptions::start() const {
  const auto* named = std::ranges::find(detail::precision_names, precision);
  if (precision != "auto" && named == detail::precision_names.end()) {
    throw UsageError("--precision must be auto, fp32, bf16, fp16 or int8, not '{}'", precision);
  }
  if (threads != 0) set_thread_count(threads);
  at::set_num_threads(thread_count());
  // Freed activations stay with the process; by default each layer would fault its pages in anew.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  Runtime runtime{.device = detail::find_device(device)};
  const bool on_cpu = runtime.device.is_cpu();
  runtime.precision = on_cpu ? detail::fastest_precision : detail::start_gpu(runtime.device);
  if (fast) runtime = runtime.fast();
  if (precision != "auto")
    runtime.precision = static_cast<Precision>(named - detail::precision_names.begin());
  if (on_cpu && runtime.precision == Precision::fp16) throw UsageError("--precision fp16 needs a GPU");
  if (!on_cpu && runtime.precision == Precision::int8)
    throw UsageError("--precision int8 is for the CPU; add --device cpu");
  return runtime;
}

VTX_INLINE SerialOperations::SerialOperations() : threads_(at::get_num_threads()) { at::set_num_threads(1); }

VTX_INLINE SerialOperations::~SerialOperations() { at::set_num_threads(threads_); }

VTX_INLINE void infer_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  std::optional<SerialOperations> serial;
  if (count > 1) serial.emplace();
  parallel_for(count, [&](std::size_t index) {
    at::internal::lazy_init_num_threads();
    const c10::AutoGradMode no_gradients(false);
    work(static_cast<std::int64_t>(index));
  });
}

}  // namespace vtx
