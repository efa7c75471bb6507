#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <c10/core/GradMode.h>
#include <c10/core/StreamGuard.h>
#ifdef VTX_WITH_CUDA
#include <ATen/cuda/CUDAGraph.h>
#endif

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/replay.hpp>

namespace vtx::kernels {
namespace detail {

#ifdef VTX_WITH_CUDA
// Returns what launches the kernels of `work` again, on the same memory.
VTX_INLINE std::function<void()> capture_cuda_graph(c10::Device device, const std::function<void()>& work) {
  // The default stream cannot be captured. Graphs of one stream and one pool share their temporaries.
  static std::map<c10::DeviceIndex, std::pair<c10::Stream, c10::MempoolId_t>> by_device;
  if (!by_device.contains(device.index()))
    by_device.try_emplace(device.index(), side_stream(device), at::cuda::graph_pool_handle());
  const auto& [side, pool] = by_device.at(device.index());
  const c10::Stream caller = current_stream(device);
  const c10::StreamGuard on_side(side);

  // cuBLAS sets itself up for each thread and stream on first use, which it must not do while capturing.
  end_of(caller).block(side);
  work();
  end_of(side).block(caller);

  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);  // other threads may go on using the GPU
  work();
  graph->capture_end();
  return [graph] { graph->replay(); };
}
#endif

// A function bound to inputs and outputs that never move.
class Recording {
 public:
  Recording(PureFunction function, const Tensors& examples) {
    for (const at::Tensor& example : examples) inputs_.push_back(example.clone(at::MemoryFormat::Contiguous));
    launch_ = [this, function] { outputs_ = function(inputs_); };
#ifdef VTX_WITH_CUDA
    if (inputs_.front().is_cuda()) launch_ = capture_cuda_graph(inputs_.front().device(), launch_);
#endif
  }

  Tensors run(const Tensors& inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs_[i].copy_(inputs[i]);
    launch_();
    // The next launch of any graph may overwrite them.
    Tensors copies;
    for (const at::Tensor& output : outputs_) copies.push_back(output.clone());
    return copies;
  }

 private:
  Tensors inputs_, outputs_;
  std::function<void()> launch_;
};

}  // namespace detail

VTX_INLINE Tensors replayed(PureFunction function, const Tensors& inputs) {
  constexpr std::size_t most_graphs = 64;
  // Never destroyed, since by then CUDA may have shut down.
  static auto& recordings = *new std::map<std::vector<std::int64_t>, std::unique_ptr<detail::Recording>>;
  static std::mutex mutex;

  std::vector<std::int64_t> key{reinterpret_cast<std::intptr_t>(function), inputs.front().get_device()};
  for (const at::Tensor& input : inputs) {
    key.insert(key.end(), {std::to_underlying(input.scalar_type()), input.dim()});
    key.insert(key.end(), input.sizes().begin(), input.sizes().end());
  }
  const c10::AutoGradMode no_gradients(false);
  const std::scoped_lock lock(mutex);
  if (!recordings.contains(key)) {
    if (recordings.size() == most_graphs) return function(inputs);
    recordings.emplace(key, std::make_unique<detail::Recording>(function, inputs));
  }
  return recordings.at(key)->run(inputs);
}

}  // namespace vtx::kernels
