#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>
#include <c10/core/Stream.h>

#include <vtx/core/config.hpp>

namespace vtx {

/// Reads a batch's items on other threads and copies them to a GPU beside its work on the batch before.
class Prefetch {
 public:
  using Read = std::function<at::Tensor(std::int64_t item)>;

  explicit Prefetch(c10::Device device) : device_(device) {}

  /// Starts on the next batch, and drops all but the one before it. What `read` uses must outlive this
  /// object. On the CPU, whose cores are busy already, it does nothing.
  void start(std::span<const std::int64_t> items, const Read& read);

  /// The item on the device: from one of those two batches, or else read now. Throws what `read` did.
  /// Thread-safe, except beside `start`.
  at::Tensor get(std::int64_t item, const Read& read) const;

 private:
  struct Batch {
    std::map<std::int64_t, std::size_t> places;
    std::shared_future<std::vector<at::Tensor>> tensors;
  };

  c10::Device device_;
  std::optional<c10::Stream> stream_;
  std::deque<Batch> batches_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/prefetch.ipp>
#endif
