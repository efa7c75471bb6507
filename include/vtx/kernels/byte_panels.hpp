#pragma once

// The 8-bit product for x86 processors without a dot product of bytes (VNNI), where oneDNN's is slower than
// fp32. They multiply bytes in pairs, into 16 bits, and widening each pair would halve the speed. So a run of
// channels is summed in 16 bits first. Such sums wrap around, which is harmless if the final one fits.
#include <cstdint>

namespace vtx::kernels {

/// A run has two sums: one of channels 0, 1, 4, 5… and one of channels 2, 3, 6, 7…
inline constexpr std::int64_t byte_run_channels = 32;
/// A token's bytes are unsigned, and this one stands for 0.
inline constexpr int byte_zero = 128;

}  // namespace vtx::kernels

#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <cstring>

#include <vtx/kernels/panels.hpp>

namespace vtx::kernels::simd {

/// A right operand, stored as [panel][run][1 + quads][panel_width][4]. Each run starts with the 16-bit sums
/// that cancel `byte_zero`.
class BytePanels {
 public:
  /// From contiguous int8 [columns, depth] within ±63, so that no pair saturates. The depth is whole runs.
  explicit BytePanels(const at::Tensor& codes)
      : columns_(codes.size(0)),
        depth_(codes.size(1)),
        panel_bytes_(depth_ / byte_run_channels * (1 + quads) * line_bytes),
        storage_(at::empty({divide_up(columns_, panel_width) * panel_bytes_}, at::kChar)) {
    share_out(divide_up(columns_, panel_width),
              [&](std::int64_t panel) { pack(data<std::int8_t>(codes), panel); });
  }

  /// sums int32 [rows, columns] = (tokens − byte_zero)·this, if each sum of a run fits 16 bits. `tokens` is
  /// uint8 [rows, depth]. Both are contiguous, and `rows` is a multiple of `panel_rows`.
  void multiply(const at::Tensor& tokens, const at::Tensor& sums) const {
    const std::int64_t rows = tokens.size(0);
    const auto* from = data<std::uint8_t>(tokens);
    auto* to = data<std::int32_t>(sums);
    share_out(divide_up(columns_, panel_width), [&](std::int64_t panel) {
      const std::int8_t* weights = data<std::int8_t>(storage_) + panel * panel_bytes_;
      const std::int64_t column = panel * panel_width, count = std::min(panel_width, columns_ - column);
      for (std::int64_t top = 0; top < rows; top += panel_rows) {
        HWY_ALIGN Tile tile{};
        for (std::int64_t run = 0; run * byte_run_channels < depth_; ++run) {
          add_run(from + top * depth_ + run * byte_run_channels, depth_,
                  weights + run * (1 + quads) * line_bytes, tile);
        }
        for (std::int64_t row = 0; row < panel_rows; ++row)
          std::copy_n(&tile[row * panel_width], count, to + (top + row) * columns_ + column);
      }
    });
  }

 private:
  static constexpr std::int64_t quads = byte_run_channels / 4, line_bytes = 4 * panel_width;
  static constexpr hn::ScalableTag<std::int8_t> signed_bytes{};
  static constexpr hn::ScalableTag<std::uint8_t> bytes{};
  static constexpr hn::ScalableTag<std::int16_t> shorts{};
  static constexpr hn::ScalableTag<std::int32_t> integers{};
  using Tile = std::array<std::int32_t, panel_rows * panel_width>;

  static auto load_line(const std::int8_t* run, std::int64_t line, std::int64_t vector) {
    return hn::Load(signed_bytes, run + line * line_bytes + 4 * vector * lanes);
  }

  void pack(const std::int8_t* codes, std::int64_t panel) const {
    std::int8_t* run = data<std::int8_t>(storage_) + panel * panel_bytes_;
    for (std::int64_t start = 0; start < depth_;
         start += byte_run_channels, run += (1 + quads) * line_bytes) {
      for (std::int64_t i = 0; i < panel_width; ++i) {
        const std::int8_t* own = codes + std::min(panel * panel_width + i, columns_ - 1) * depth_ + start;
        for (std::int64_t quad = 0; quad < quads; ++quad)
          std::memcpy(run + (1 + quad) * line_bytes + 4 * i, own + 4 * quad, 4);
      }
      for (std::int64_t v = 0; v < panel_vectors; ++v) {
        auto sum = hn::Zero(shorts);
        for (std::int64_t quad = 0; quad < quads; ++quad) {
          sum = hn::Sub(sum, hn::SatWidenMulPairwiseAdd(shorts, hn::Set(bytes, byte_zero),
                                                        load_line(run, 1 + quad, v)));
        }
        hn::Store(hn::BitCast(signed_bytes, sum), signed_bytes, run + 4 * v * lanes);
      }
    }
  }

  HWY_INLINE static void add_run(const std::uint8_t* tokens, std::int64_t stride, const std::int8_t* run,
                                 Tile& tile) {
    std::array<hn::Vec<decltype(shorts)>, panel_rows * panel_vectors> sums;
    HWY_UNROLL(24)
    for (std::int64_t i = 0; i < panel_rows * panel_vectors; ++i)
      sums[i] = hn::BitCast(shorts, load_line(run, 0, i % panel_vectors));
    // Unrolled, the additions would be regrouped until they no longer fit the registers.
    HWY_UNROLL(1)
    for (std::int64_t quad = 0; quad < quads; ++quad) {
      HWY_UNROLL(6)
      for (std::int64_t row = 0; row < panel_rows; ++row) {
        std::int32_t bits = 0;
        std::memcpy(&bits, tokens + row * stride + 4 * quad, 4);
        const auto token = hn::BitCast(bytes, hn::Set(integers, bits));
        HWY_UNROLL(4)
        for (std::int64_t v = 0; v < panel_vectors; ++v) {
          auto& sum = sums[row * panel_vectors + v];
          sum = hn::Add(sum, hn::SatWidenMulPairwiseAdd(shorts, token, load_line(run, 1 + quad, v)));
        }
      }
    }
    HWY_UNROLL(24)
    for (std::int64_t i = 0; i < panel_rows * panel_vectors; ++i) {
      const auto wide = hn::WidenMulPairwiseAdd(integers, sums[i], hn::Set(shorts, 1));
      hn::Store(hn::Add(wide, hn::Load(integers, &tile[i * lanes])), integers, &tile[i * lanes]);
    }
  }

  std::int64_t columns_, depth_, panel_bytes_;
  at::Tensor storage_;
};

}  // namespace vtx::kernels::simd

#endif
