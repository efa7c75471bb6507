#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>
#include <malloc.h>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/kernels/runtime.hpp>

namespace vtx {
namespace detail {

#if defined(VTX_WITH_KERNELS) && (defined(__AVX512BF16__) || defined(__ARM_FEATURE_BF16))
inline constexpr Precision fastest_precision = Precision::bf16;
#else
inline constexpr Precision fastest_precision = Precision::fp32;
#endif

inline constexpr std::array<std::string_view, 3> precision_names{"fp32", "bf16", "int8"};

}  // namespace detail

VTX_INLINE std::string_view name_of(Precision precision) {
  return detail::precision_names[std::to_underlying(precision)];
}

VTX_INLINE c10::ScalarType dtype_of(Precision precision) {
  if (precision == Precision::int8) precision = detail::fastest_precision;
  return precision == Precision::bf16 ? c10::kBFloat16 : c10::kFloat;
}

VTX_INLINE void RuntimeOptions::add_to(CommandLine& line) {
  line.option("device", device, "auto or cpu")
      .option("precision", precision, "auto, fp32, bf16 or int8")
      .option("threads", threads, "Threads to use; 0 for all")
      .flag("fast", fast, "Run frozen towers in int8 and merge similar tokens: faster, and less exact");
}

VTX_INLINE Runtime RuntimeOptions::start() const {
  if (device != "auto" && device != "cpu") throw UsageError("--device must be auto or cpu, not '{}'", device);
  const auto* named = std::ranges::find(detail::precision_names, precision);
  if (precision != "auto" && named == detail::precision_names.end()) {
    throw UsageError("--precision must be auto, fp32, bf16 or int8, not '{}'", precision);
  }
  if (threads != 0) set_thread_count(threads);
  at::set_num_threads(thread_count());
  // Freed activations stay with the process; by default each layer would fault its pages in anew.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  Runtime runtime{.precision = fast ? Precision::int8 : detail::fastest_precision, .merges_tokens = fast};
  if (precision != "auto")
    runtime.precision = static_cast<Precision>(named - detail::precision_names.begin());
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
