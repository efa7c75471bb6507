#pragma once

// The large products of training, as blocks of Panels that fit the second-level cache. Nothing is generated
// for a shape, since packed captions make every batch another, and no sum's order depends on the number of
// threads.
#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <vtx/kernels/panels.hpp>

namespace vtx::kernels::simd {

/// Rows of fp32 or bf16 that are `stride` values apart. It is a source for Panels.
template <class Value>
struct RowView {
  Value* first;
  std::int64_t stride;

  static RowView of(const at::Tensor& matrix) { return {data<Value>(matrix), matrix.stride(0)}; }
  RowView from(std::int64_t row, std::int64_t column) const { return {(*this)[row] + column, stride}; }
  Value* operator[](std::int64_t row) const { return first + row * stride; }
  SourceRow<Value> operator()(std::int64_t row) const { return {(*this)[row]}; }
  Left<Value> left() const { return {first, stride}; }
};

/// The right operand [depth, columns] that is the transpose of `rows`.
template <class T, class Value>
Panels<T> transposed_panels(std::int64_t depth, std::int64_t columns, RowView<Value> rows) {
  constexpr std::int64_t together = 4;
  const at::Tensor storage = buffer_of<Value>(depth * round_up(columns, together));
  const RowView<Value> turned{data<Value>(storage), round_up(columns, together)};
  const hn::ScalableTag<hwy::UnsignedFromSize<sizeof(Value)>> bits;
  using Bits = hn::TFromD<decltype(bits)>;
  constexpr std::int64_t step = hn::MaxLanes(bits);
  std::array<Bits, together * step> woven;
  for (std::int64_t i = 0; i < depth; i += step) {
    const std::int64_t count = std::min(step, depth - i);
    for (std::int64_t column = 0; column < columns; column += together) {
      const auto row = [&](std::int64_t k) {
        return hn::LoadN(bits, reinterpret_cast<const Bits*>(rows[std::min(column + k, columns - 1)] + i),
                         count);
      };
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), bits, woven.data());
      for (std::int64_t k = 0; k < count; ++k)
        std::memcpy(turned[i + k] + column, &woven[k * together], together * sizeof(Value));
    }
  }
  return {depth, columns, turned};
}

/// A right operand [depth, columns].
template <class T>
class Blocked {
 public:
  Blocked() = default;

  template <class Value>
  static Blocked of(std::int64_t depth, std::int64_t columns, RowView<Value> rows) {
    return {depth, columns,
            [&](std::int64_t row, std::int64_t column, std::int64_t height, std::int64_t width) {
              return Panels<T>(height, width, rows.from(row, column));
            }};
  }

  template <class Value>
  static Blocked of_transpose(std::int64_t depth, std::int64_t columns, RowView<Value> rows) {
    return {depth, columns,
            [&](std::int64_t row, std::int64_t column, std::int64_t height, std::int64_t width) {
              return transposed_panels<T>(height, width, rows.from(column, row));
            }};
  }

  /// left [rows, depth] · this, on all threads. Each vector of sums goes, while it is still in the cache, to
  /// `finish(sums, row, column, count)`; only the first `count` lanes exist.
  template <class Finish>
  void multiply(RowView<T> left, std::int64_t rows, const Finish& finish) const {
    const std::int64_t height = round_up(divide_up(rows, divide_up(rows, block_rows)), panel_rows);
    share_out(divide_up(rows, height) * across_, [&](std::int64_t task) {
      const std::int64_t top = task / across_ * height, count = std::min(height, rows - top);
      const std::int64_t start = task % across_ * block_width,
                         width = std::min(block_width, columns_ - start);
      HWY_ALIGN std::array<float, block_rows * block_width> sums;
      for (std::int64_t piece = 0; piece < down_; ++piece) {
        block(piece, task % across_)
            .multiply(left.from(top, piece * piece_depth_).left(), count,
                      {sums.data(), block_width, piece > 0});
      }
      const Finish own = finish;  // a copy, which the stores below cannot alias
      for (std::int64_t row = 0; row < count; ++row) {
        for (std::int64_t i = 0; i < width; i += lanes)
          own(load(&sums[row * block_width + i]), top + row, start + i, width - i);
      }
    });
  }

  /// out [columns of `left`, columns] = leftᵀ · this, on all threads: a weight's gradient.
  void multiply_transposed(const Blocked& left, const Target& out) const {
    share_out(left.across_ * across_, [&](std::int64_t task) {
      const std::int64_t row = task / across_, column = task % across_;
      float* corner = out.first + (row * out.stride + column) * block_width;
      for (std::int64_t piece = 0; piece < down_; ++piece) {
        block(piece, column)
            .multiply_transposed(left.block(piece, row), {corner, out.stride, out.accumulate || piece > 0});
      }
    });
  }

 private:
  static constexpr std::int64_t block_rows = 192, block_width = 192, block_depth = 1536;
  static_assert(block_rows % panel_rows == 0 && block_width % panel_width == 0);

  template <class Pack>
  Blocked(std::int64_t depth, std::int64_t columns, const Pack& pack)
      : columns_(columns),
        across_(divide_up(columns, block_width)),
        piece_depth_(round_up(divide_up(depth, divide_up(depth, block_depth)), 2)),
        down_(divide_up(depth, piece_depth_)),
        blocks_(down_ * across_) {
    share_out(std::ssize(blocks_), [&](std::int64_t i) {
      const std::int64_t row = i / across_ * piece_depth_, column = i % across_ * block_width;
      blocks_[i] =
          pack(row, column, std::min(piece_depth_, depth - row), std::min(block_width, columns - column));
    });
  }

  const Panels<T>& block(std::int64_t piece, std::int64_t column) const {
    return blocks_[piece * across_ + column];
  }

  std::int64_t columns_ = 0, across_ = 0, piece_depth_ = 0, down_ = 0;
  std::vector<Panels<T>> blocks_;
};

/// fp32 [width]: the total of what `add(row, sums)` adds to `sums` for every row, on all threads and in an
/// order that does not depend on their number.
template <class Add>
at::Tensor sum_over_rows(std::int64_t rows, std::int64_t width, const Add& add) {
  constexpr std::int64_t together = 64;
  const at::Tensor partial = at::empty({divide_up(rows, together), width}, at::kFloat);
  share_out(partial.size(0), [&](std::int64_t part) {
    float* sums = data<float>(partial) + part * width;
    std::fill_n(sums, width, 0.0F);
    const Add own = add;
    for (std::int64_t row = part * together; row < std::min(rows, (part + 1) * together); ++row)
      own(row, sums);
  });
  return partial.sum(0);
}

}  // namespace vtx::kernels::simd

#endif
