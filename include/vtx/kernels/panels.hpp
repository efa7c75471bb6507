#pragma once

// A matrix product for kernels to build on. oneDNN generates code for each shape and orders its sums by it.
// Captions make every batch another shape, so here any shape costs the same, operands are computed as they
// are packed, and a row's result does not depend on the rows beside it.
#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <hwy/cache_control.h>

#include <vtx/kernels/simd.hpp>

namespace vtx::kernels::simd {

/// Sums run over 32-bit groups, of one fp32 or two bf16, which is what the bf16 dot product reads.
template <class T>
inline constexpr std::int64_t group_size = 4 / sizeof(T);
inline constexpr std::int64_t panel_rows = 6;
inline constexpr std::int64_t panel_vectors = HWY_REGISTERS >= 32 ? 4 : 2;
inline constexpr std::int64_t panel_width = panel_vectors * lanes;

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

/// Uninitialised, aligned memory.
template <class T>
at::Tensor buffer_of(std::int64_t count) {
  return at::empty({count}, sizeof(T) == 4 ? at::kFloat : at::kBFloat16);
}

/// Calls `work(0)` to `work(count - 1)` on LibTorch's threads, each taking the next when it is free.
template <class Work>
void share_out(std::int64_t count, const Work& work) {
  std::atomic<std::int64_t> next = 0;
  at::parallel_for(0, count, 1, [&](std::int64_t /*first*/, std::int64_t /*last*/) {
    for (std::int64_t task = next++; task < count; task = next++) work(task);
  });
}

/// Calls `work(first, count)` on equal blocks of about `most` rows or fewer, as many for each thread.
template <class Work>
void share_rows(std::int64_t rows, std::int64_t most, const Work& work) {
  const std::int64_t tiles = divide_up(rows, panel_rows);
  const std::int64_t blocks = std::min(tiles, round_up(divide_up(rows, most), at::get_num_threads()));
  const auto start = [&](std::int64_t block) { return std::min(rows, block * tiles / blocks * panel_rows); };
  share_out(blocks, [&](std::int64_t block) { work(start(block), start(block + 1) - start(block)); });
}

/// One row of an operand, of fp32 or bf16 `values`, times `scales` if there are any. A source is a callable
/// that returns the row with a given number.
template <class Value>
struct SourceRow {
  const Value* values;
  const float* scales = nullptr;
  std::int64_t stride = 1;  ///< only fp32 may have another

  /// `count` values from `column` on, and zero in the other lanes.
  HWY_INLINE Floats read(std::int64_t column, std::int64_t count) const {
    if constexpr (std::is_same_v<Value, float>) {
      if (stride != 1) {
        const hn::ScalableTag<std::int32_t> integers;
        const auto steps =
            hn::Mul(hn::Iota(integers, 0), hn::Set(integers, static_cast<std::int32_t>(stride)));
        return hn::GatherIndexN(floats, values + column * stride, steps, std::min(count, lanes));
      }
    }
    const Floats found = load(values + column, count);
    return scales == nullptr ? found : hn::Mul(found, load(scales + column, count));
  }
};

/// The source of an fp32 matrix with any strides. With `scales` of its shape, both must be contiguous.
class MatrixSource {
 public:
  explicit MatrixSource(const at::Tensor& matrix, const at::Tensor& scales = {})
      : first_{matrix.const_data_ptr<float>(), scales.defined() ? scales.const_data_ptr<float>() : nullptr,
               matrix.stride(1)},
        row_stride_(matrix.stride(0)) {}

  /// From a column on.
  SourceRow<float> operator()(std::int64_t row, std::int64_t column = 0) const {
    const std::int64_t offset = row * row_stride_ + column * first_.stride;
    return {first_.values + offset, first_.scales == nullptr ? nullptr : first_.scales + offset,
            first_.stride};
  }

 private:
  SourceRow<float> first_;
  std::int64_t row_stride_;
};

/// A left operand. If the depth is odd, each bf16 row must go on with one finite value.
template <class T>
struct Left {
  const T* first;
  std::int64_t row_stride, group_stride = group_size<T>;
};

struct Target {
  float* first;
  std::int64_t stride;
  bool accumulate = false;
};

/// A right operand [depth, columns], stored as [panel][depth / group][panel_width][group].
template <class T>
class Panels {
 public:
  Panels() = default;
  Panels(std::int64_t depth, std::int64_t columns)
      : depth_(depth),
        columns_(columns),
        panel_size_(round_up(depth, group) * panel_width),
        storage_(buffer_of<T>(divide_up(columns, panel_width) * panel_size_)),
        values_(data<T>(storage_)) {}

  /// On all threads, unless called from one of them.
  template <class Source>
  Panels(std::int64_t depth, std::int64_t columns, const Source& source) : Panels(depth, columns) {
    at::parallel_for(0, divide_up(depth, group), 16, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first * group; row < last * group; row += group) pack_group(row, source);
    });
  }
  explicit Panels(const at::Tensor& matrix) : Panels(matrix.size(0), matrix.size(1), MatrixSource(matrix)) {}

  /// out [rows, columns] = left [rows, depth] · this, on the calling thread.
  void multiply(const Left<T>& left, std::int64_t rows, const Target& out) const {
    for (std::int64_t column = 0; column < columns_; column += panel_width) {
      for (std::int64_t top = 0; top < rows; top += panel_rows)
        tile<panel_rows>(left, top, rows - top, column, out);
    }
  }

  /// out [columns of `left`, columns] = leftᵀ · this, on the calling thread.
  void multiply_transposed(const Panels& left, Target out) const {
    for (std::int64_t row = 0; row < left.columns_; row += panel_width) {
      multiply({left.panel(row), group, panel_width * group}, std::min(panel_width, left.columns_ - row),
               {out.first + row * out.stride, out.stride, out.accumulate});
    }
  }

 private:
  static constexpr std::int64_t group = group_size<T>;

  T* panel(std::int64_t column) const { return values_ + column / panel_width * panel_size_; }

  template <class Source>
  void pack_group(std::int64_t row, const Source& source) const {
    const std::int64_t columns = columns_, panel_size = panel_size_;
    const auto below = [&](std::int64_t distance) { return source(std::min(row + distance, depth_ - 1)); };
    // Rows are short and scattered, so the processor does not see the next ones coming.
    const auto even = below(0), odd = below(1), next_even = below(4), next_odd = below(5);
    const bool paired = row + 1 < depth_;
    T* first = values_ + row * panel_width;
    for (std::int64_t start = 0; start < columns; start += panel_width, first += panel_size) {
      T* to = first;
      for (std::int64_t i = start; i < std::min(columns, start + panel_width);
           i += lanes, to += lanes * group) {
        hwy::Prefetch(next_even.values + i);
        if constexpr (group == 1) {
          store(even.read(i, columns - i), to);
        } else {
          hwy::Prefetch(next_odd.values + i);
          const auto high = hn::ShiftLeft<16>(bits_of(paired ? odd.read(i, columns - i) : hn::Zero(floats)));
          const hn::ScalableTag<T> elements;
          hn::Store(hn::BitCast(elements, hn::Or(bits_of(even.read(i, columns - i)), high)), elements, to);
        }
      }
    }
  }

  static HWY_INLINE auto bits_of(Floats values) {
    const hn::Rebind<T, hn::ScalableTag<float>> halves;
    const hn::RebindToUnsigned<decltype(halves)> bits;
    return hn::PromoteTo(hn::ScalableTag<std::uint32_t>(), hn::BitCast(bits, hn::DemoteTo(halves, values)));
  }

  template <std::int64_t Rows>
  HWY_INLINE void tile(const Left<T>& left, std::int64_t top, std::int64_t rows, std::int64_t start,
                       const Target& out) const {
    if constexpr (Rows > 1) {
      if (rows < Rows) return tile<Rows - 1>(left, top, rows, start, out);
    }
    narrow_tile<Rows, panel_vectors>(left, top, start, out);
  }

  // The structs come by reference: a copy would wait for the last tile's stores to reach the cache.
  template <std::int64_t Rows, std::int64_t Vectors>
  HWY_NOINLINE void narrow_tile(const Left<T>& left, std::int64_t top, std::int64_t start,
                                const Target& out) const {
    const std::int64_t columns = columns_ - start;
    if constexpr (Vectors > 1) {
      if (columns <= (Vectors - 1) * lanes) return narrow_tile<Rows, Vectors - 1>(left, top, start, out);
    }
    const std::int64_t out_stride = out.stride;
    const bool accumulate = out.accumulate;
    float* corner = out.first + top * out_stride + start;
    const hn::ScalableTag<T> elements;
    // `spare` holds half of each sum on processors without a bf16 dot product, and vanishes on the others.
    std::array<Floats, Rows * Vectors> sums, spare;
    sums.fill(hn::Zero(floats));
    spare.fill(hn::Zero(floats));
    const T *from = left.first + top * left.row_stride, *right = panel(start);
    for (const T* end = right + panel_size_; right < end; right += panel_width * group) {
      HWY_UNROLL(6)
      for (std::int64_t row = 0; row < Rows; ++row) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, from + row * left.row_stride, sizeof bits);
        const auto a = hn::BitCast(elements, hn::Set(hn::ScalableTag<std::uint32_t>(), bits));
        HWY_UNROLL(4)
        for (std::int64_t i = row * Vectors; i < (row + 1) * Vectors; ++i) {
          const auto b = hn::Load(elements, right + i % Vectors * lanes * group);
          if constexpr (group == 1) {
            sums[i] = hn::MulAdd(a, b, sums[i]);
          } else {
            sums[i] = hn::ReorderWidenMulAccumulate(floats, a, b, sums[i], spare[i]);
          }
        }
      }
      from += left.group_stride;
    }
    HWY_UNROLL(24)
    for (std::int64_t i = 0; i < Rows * Vectors; ++i) {
      const std::int64_t column = i % Vectors * lanes;
      const std::int64_t count = i % Vectors == Vectors - 1 ? columns - column : lanes;
      float* to = corner + i / Vectors * out_stride + column;
      if constexpr (group == 2) sums[i] = hn::RearrangeToOddPlusEven(sums[i], spare[i]);
      store(accumulate ? hn::Add(sums[i], load(to, count)) : sums[i], to, count);
    }
  }

  std::int64_t depth_ = 0, columns_ = 0, panel_size_ = 0;
  at::Tensor storage_;
  T* values_ = nullptr;
};

/// Rows `first` to `first + count` of a matrix, as a left operand.
template <class T>
class LeftRows {
 public:
  LeftRows(const MatrixSource& source, std::int64_t width, std::int64_t first, std::int64_t count)
      : stride_(round_up(width, lanes)), storage_(buffer_of<T>(count * stride_)) {
    T* to = data<T>(storage_);
    for (std::int64_t row = first; row < first + count; ++row) {
      const SourceRow<float> own = source(row);
      for (std::int64_t i = 0; i < width; i += lanes, to += lanes) store(own.read(i, width - i), to);
    }
  }
  Left<T> left() const { return {data<T>(storage_), stride_}; }

 private:
  std::int64_t stride_;
  at::Tensor storage_;
};

/// out [rows, columns] = leftᵀ·right, for sources of `depth` rows: a weight's gradient. They are packed in
/// pieces that stay in the cache.
template <class T, class LeftSource, class RightSource>
void sum_outer_products(std::int64_t depth, std::int64_t rows, std::int64_t columns, const LeftSource& left,
                        const RightSource& right, Target out) {
  constexpr std::int64_t piece = 128;
  for (std::int64_t first = 0; first < depth; first += piece) {
    const auto pack = [&](std::int64_t width, const auto& source) {
      return Panels<T>(std::min(piece, depth - first), width,
                       [&](std::int64_t row) { return source(first + row); });
    };
    pack(columns, right).multiply_transposed(pack(rows, left), out);
    out.accumulate = true;
  }
}

}  // namespace vtx::kernels::simd

#endif
