#include <utility>

#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>

#include <vtx/core/parallel.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/train/prefetch.hpp>

namespace vtx {

VTX_INLINE void Prefetch::start(std::span<const std::int64_t> items, const Read& read) {
  if (device_.is_cpu()) return;
  if (!stream_) stream_ = side_stream(device_);
  if (batches_.size() == 2) batches_.pop_front();
  Batch& batch = batches_.emplace_back();
  for (std::size_t place = 0; place < items.size(); ++place) batch.places[items[place]] = place;
  batch.tensors = std::async(std::launch::async,
                             [wanted = std::vector(items.begin(), items.end()), read, side = *stream_] {
                               std::vector<at::Tensor> tensors(wanted.size());
                               const c10::DeviceGuard on_device(side.device());
                               parallel_for(wanted.size(), [&](std::size_t place) {
                                 const c10::StreamGuard on_side(side);
                                 tensors[place] = upload(read(wanted[place]), side.device());
                               });
                               end_of(side).synchronize();
                               return tensors;
                             });
}

VTX_INLINE at::Tensor Prefetch::get(std::int64_t item, const Read& read) const {
  for (const auto& [places, tensors] : batches_) {
    if (!places.contains(item)) continue;
    const at::Tensor& ready = tensors.get()[places.at(item)];
    // Or a later batch could get its memory while this stream still has to read it.
    ready.record_stream(current_stream(device_));
    return ready;
  }
  return upload(read(item), device_);
}

}  // namespace vtx
