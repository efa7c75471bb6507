#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <vtx/core/command_line.hpp>
#include <vtx/core/config.hpp>

namespace vtx {

/// The type that matrix products read. Sums, norms and the residual stream are always fp32. `fp16` is for
/// GPUs alone. `int8` is for the transformer blocks of frozen towers on the CPU alone; all else then runs in
/// the processor's fastest float type.
enum class Precision { fp32, bf16, fp16, int8 };

std::string_view name_of(Precision precision);
/// Always a float type.
c10::ScalarType dtype_of(Precision precision);

/// Where and how precisely frozen models run.
struct Runtime {
  c10::Device device = c10::kCPU;
  Precision precision = Precision::fp32;
  bool merges_tokens = false;  ///< in frozen vision transformers

  /// With all that `--fast` does.
  Runtime fast() const { return {device, device.is_cpu() ? Precision::int8 : precision, true}; }
};

/// `--device`, `--precision`, `--threads` and `--fast`, as every command that runs a model takes them.
struct RuntimeOptions {
  std::string device = "auto";
  std::string precision = "auto";
  int threads = 0;
  bool fast = false;

  void add_to(CommandLine& line);

  /// Sets the process's thread count and its GPU, and resolves "auto": a GPU if there is one, and bf16 where
  /// the device multiplies it natively, else fp16 on a GPU and fp32 on the CPU, where `fast` makes it int8.
  Runtime start() const;
};

/// While it lives, LibTorch and oneDNN run each operation on the calling thread alone.
class SerialOperations {
 public:
  SerialOperations();
  SerialOperations(const SerialOperations&) = delete;
  SerialOperations& operator=(const SerialOperations&) = delete;
  ~SerialOperations();

 private:
  int threads_;
};

/// parallel_for with gradients off and each operation on one thread. Independent pieces of work, one to a
/// core, beat splitting every operation: nothing waits at a barrier. A single piece keeps all threads.
void infer_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/runtime.ipp>
#endif
