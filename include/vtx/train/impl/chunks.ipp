#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include <ATen/DeviceAccelerator.h>

#include <vtx/encoders/staged.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/nn/recompute.hpp>
#include <vtx/train/chunks.hpp>
#include <vtx/train/freeze.hpp>

namespace vtx {
namespace detail {

struct Chunk {
  Chunks::Items items;
  std::int64_t tokens;
};

VTX_INLINE std::vector<Chunk> cut_into_chunks(Chunks::Items items, std::int64_t most_items,
                                              std::int64_t most_tokens,
                                              const std::function<std::int64_t(std::int64_t)>& tokens) {
  std::vector<Chunk> chunks;
  for (const std::int64_t& item : items) {
    const std::int64_t own = tokens(item);
    const bool joins =
        !chunks.empty() && (most_items > 0 ? std::ssize(chunks.back().items) < most_items
                                           : own > 0 && chunks.back().tokens + own <= most_tokens);
    if (!joins) chunks.push_back({{&item, std::size_t{0}}, 0});
    Chunk& last = chunks.back();
    last = {{last.items.data(), &item + 1}, last.tokens + own};
  }
  return chunks;
}

// What the backward pass keeps of a token. A block keeps its two fp32 sums and, in the products' precision,
// both norms, q, k, v, the attention, and the activation with its slope. Unknown towers are taken never to
// fit.
VTX_INLINE double activation_bytes_per_token(const Tower& tower, bool checkpoints_blocks) {
  const auto* staged = dynamic_cast<const Staged*>(&tower);
  if (staged == nullptr) return std::numeric_limits<double>::infinity();
  const TransformerConfig& config = staged->blocks()[0].config();
  const auto element = static_cast<std::int64_t>(at::elementSize(dtype_of(tower.runtime.precision)));
  const std::int64_t input = 4 * config.width,
                     block = 2 * input + element * (6 * config.width + 2 * config.inner_width),
                     trained = config.layers - std::max(frozen_blocks_of(tower), 0);
  return static_cast<double>(trained * (checkpoints_blocks ? input : block) +
                             /*around the blocks*/ 4 * input);
}

// Longer chunks add to the weights' gradients less often; shorter ones keep their activations in the cache.
// A GPU needs long ones to be busy, and gets as many tokens as a quarter of the plan's memory holds.
VTX_INLINE std::int64_t chunk_tokens(const Tower& tower, const MemoryPlan& plan, bool trains) {
  constexpr double on_cpu = 2400, most = 65'536;
  if (!trains) return tower.runtime.device.is_cpu() ? 768 : 16'384;
  const double fitting = plan.activation_gib * (1 << 30) / 4 / activation_bytes_per_token(tower, false);
  return static_cast<std::int64_t>(tower.runtime.device.is_cpu() ? on_cpu
                                                                 : std::clamp(fitting, on_cpu, most));
}

}  // namespace detail

VTX_INLINE Ragged concatenate(std::span<const Ragged> parts) {
  Ragged all;
  std::vector<at::Tensor> rows;
  for (const Ragged& part : parts) {
    rows.push_back(part.rows);
    for (std::int64_t i = 0; i < part.size(); ++i) all.offsets.push_back(all.offsets.back() + part.length(i));
  }
  return all.with(at::cat(rows));
}

VTX_INLINE double default_activation_gib(c10::Device device) {
  if (!device.is_cuda()) return MemoryPlan().activation_gib;
  const auto [free_bytes, all_bytes] = at::accelerator::getMemoryInfo(device.index());
  return std::ceil(0.4 * static_cast<double>(all_bytes) / (1 << 30));
}

VTX_INLINE Chunks::Chunks(MemoryPlan plan) : plan_(plan), free_bytes_(plan.activation_gib * (1 << 30)) {}

VTX_INLINE std::vector<Ragged> Chunks::run(const Tower& tower, Items items,
                                           const std::function<std::int64_t(std::int64_t)>& tokens,
                                           const std::function<Ragged(Items)>& encode) {
  const bool trains = at::GradMode::is_enabled();
  const auto chunks =
      detail::cut_into_chunks(items, plan_.chunk_size, detail::chunk_tokens(tower, plan_, trains), tokens);
  std::vector<Ragged> results(chunks.size());
  if (!trains) {
    infer_on(tower.runtime.device, std::ssize(chunks),
             [&](std::int64_t i) { results[i] = encode(chunks[i].items); });
    return results;
  }

  if (const auto* staged = dynamic_cast<const Staged*>(&tower))
    staged->blocks().checkpoints_blocks = plan_.checkpoint_blocks;
  // The last chunks are the ones kept. The backward pass starts with them, and their memory then serves the
  // others.
  const double per_token = detail::activation_bytes_per_token(tower, plan_.checkpoint_blocks);
  std::size_t first_kept = chunks.size();
  for (; first_kept > 0; --first_kept) {
    const double bytes =
        per_token * static_cast<double>(std::max<std::int64_t>(chunks[first_kept - 1].tokens, 1));
    if (bytes > free_bytes_) break;
    free_bytes_ -= bytes;
  }
  recomputed_count_ += first_kept;

  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const Items own = chunks[i].items;
    if (i >= first_kept) {
      results[i] = encode(own);
      continue;
    }
    const auto offsets = std::make_shared<std::vector<std::int64_t>>();
    const at::Tensor rows = recomputed(
        [encode, offsets](const at::Tensor& numbers) {
          const Ragged result = encode(Items(numbers.const_data_ptr<std::int64_t>(), numbers.numel()));
          *offsets = result.offsets;
          return result.rows;
        },
        at::tensor(at::IntArrayRef(own.data(), own.size())));
    results[i] = {rows, *offsets};
  }
  return results;
}

}  // namespace vtx
