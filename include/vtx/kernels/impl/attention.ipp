#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/attention_gradient.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/simd.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// One head of one sequence at a time, for sequences whose keys and values fit the cache. A few queries'
// scores go from the first product through the softmax to the second without reaching memory.
//
// Both products sum over 32-bit groups, of one fp32 or two bf16, which is what the bf16 dot product reads.
template <class T>
class HeadAttention {
 public:
  struct Rows {
    T* first;
    std::int64_t stride;
    T* operator[](std::int64_t row) const { return first + row * stride; }
  };

  HeadAttention(std::int64_t head_size, std::int64_t most_keys)
      : size_(head_size),
        padded_size_(round_up(head_size, lanes)),
        padded_keys_(round_up(most_keys, lanes)),
        queries_(tile_rows * size_),
        keys_(size_ * padded_keys_),
        values_(padded_keys_ * padded_size_),
        weights_(tile_rows * padded_keys_),
        scores_(tile_rows * padded_keys_),
        sums_(tile_rows * padded_size_) {}

  // `key_sizes` may be null.
  void run(Rows queries, std::int64_t query_count, Rows keys, Rows values, std::int64_t key_count,
           bool causal, const float* key_sizes, Rows out) {
    pack(keys, values, key_count);
    for (std::int64_t top = 0; top < query_count; top += tile_rows) {
      const std::int64_t rows = std::min(tile_rows, query_count - top);
      const auto visible = [&](std::int64_t row) {
        return causal ? std::min(key_count, top + row + 1) : key_count;
      };
      const std::int64_t columns = visible(rows - 1);
      for (std::int64_t row = 0; row < rows; ++row)
        std::copy_n(queries[top + row], size_, &queries_[row * size_]);
      // A head's rows lie too far apart for the processor to see the next head's coming.
      for (std::int64_t row = top; row < std::min(top + rows, key_count); ++row) {
        for (const Rows& each : {queries, keys, values}) {
          for (std::int64_t i = 0; i < size_; i += 64 / sizeof(T))
            __builtin_prefetch(each[row] + size_ + i, 0, 2);
        }
      }

      multiply({queries_.data(), size_}, {keys_.data(), padded_keys_ * group}, size_, columns, scores_.data(),
               padded_keys_);
      std::array<float, tile_rows> totals{};
      for (std::int64_t row = 0; row < rows; ++row)
        totals[row] = exponentiate(row, visible(row), columns, key_sizes);
      multiply({weights_.data(), padded_keys_}, {values_.data(), padded_size_ * group}, columns, size_,
               sums_.data(), padded_size_);

      for (std::int64_t row = 0; row < rows; ++row) {
        const Floats share = hn::Set(floats, 1 / totals[row]);
        for (std::int64_t i = 0; i < size_; i += lanes) {
          store(hn::Mul(load(&sums_[row * padded_size_ + i]), share), out[top + row] + i, size_ - i);
        }
      }
    }
  }

 private:
  static constexpr std::int64_t group = 4 / sizeof(T);
  static constexpr std::int64_t tile_rows = 6;
  static constexpr std::int64_t tile_vectors = HWY_REGISTERS >= 32 ? 4 : 2;

  // keys_ is [size / group][key][group] and values_ is [key / group][size][group].
  void pack(Rows keys, Rows values, std::int64_t count) {
    const std::int64_t size = size_, key_stride = padded_keys_, value_stride = padded_size_;
    T* HWY_RESTRICT packed_keys = keys_.data();
    for (std::int64_t key = 0; key < count; ++key) {
      for (std::int64_t i = 0; i < size; i += group) {
        std::memcpy(packed_keys + i * key_stride + key * group, keys[key] + i, 4);
      }
    }
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;
    for (std::int64_t key = 0; key < count; key += group) {
      T* to = &values_[key * value_stride];
      if constexpr (group == 1) {
        std::copy_n(values[key], size, to);
      } else {
        // An odd last key is paired with itself; the copy's weight is zero.
        const hn::Rebind<Bits, hn::ScalableTag<float>> bits;
        const auto* even = reinterpret_cast<const Bits*>(values[key]);
        const auto* odd = reinterpret_cast<const Bits*>(values[std::min(key + 1, count - 1)]);
        for (std::int64_t i = 0; i < size; i += lanes) {
          hn::StoreInterleaved2(hn::LoadN(bits, even + i, size - i), hn::LoadN(bits, odd + i, size - i), bits,
                                reinterpret_cast<Bits*>(to + i * group));
        }
      }
    }
  }

  // Writes a row's unnormalised softmax weights, zero from `visible` to `columns`, and returns their sum.
  float exponentiate(std::int64_t row, std::int64_t visible, std::int64_t columns, const float* key_sizes) {
    const float* scores = &scores_[row * padded_keys_];
    T* weights = &weights_[row * padded_keys_];
    const std::int64_t whole = visible / lanes * lanes;
    const Floats lowest = hn::Set(floats, std::numeric_limits<float>::lowest());
    Floats largest = hn::LoadNOr(lowest, floats, scores + whole, visible - whole);
    for (std::int64_t i = 0; i < whole; i += lanes) largest = hn::Max(largest, load(scores + i));
    largest = hn::MaxOfLanes(floats, largest);

    const Floats scale = hn::Set(floats, 1 / std::sqrt(static_cast<float>(size_)));
    Floats total = hn::Zero(floats);
    for (std::int64_t i = 0; i < columns; i += lanes) {
      Floats weight = exp_of_negative(hn::Mul(hn::Sub(load(scores + i), largest), scale));
      if (key_sizes != nullptr) weight = hn::Mul(weight, load(key_sizes + i, columns - i));
      if (i >= whole)
        weight = hn::IfThenElseZero(hn::FirstN(floats, std::max<std::int64_t>(visible - i, 0)), weight);
      total = hn::Add(total, weight);
      store(weight, weights + i);
    }
    return hn::ReduceSum(floats, total);
  }

  // out [tile_rows, columns] = left [tile_rows, depth] · right, whose rows are groups.
  template <std::int64_t Vectors = tile_vectors>
  static void multiply(Rows left, Rows right, std::int64_t depth, std::int64_t columns, float* out,
                       std::int64_t out_stride, std::int64_t column = 0) {
    for (; column + (Vectors - 1) * lanes < columns; column += Vectors * lanes) {
      multiply_tile<Vectors>(left, {right.first + column * group, right.stride}, depth, out + column,
                             out_stride);
    }
    if constexpr (Vectors > 1) multiply<Vectors / 2>(left, right, depth, columns, out, out_stride, column);
  }

  template <std::int64_t Vectors>
  static void multiply_tile(Rows left, Rows right, std::int64_t depth, float* out, std::int64_t out_stride) {
    const hn::ScalableTag<T> elements;
    const hn::ScalableTag<std::uint32_t> groups;
    // `spare` holds half of each sum on processors without a bf16 dot product, and vanishes on the others.
    std::array<Floats, tile_rows * Vectors> sums, spare;
    sums.fill(hn::Zero(floats));
    spare.fill(hn::Zero(floats));
    for (std::int64_t step = 0; step * group < depth; ++step) {
      HWY_UNROLL(6)
      for (std::int64_t row = 0; row < tile_rows; ++row) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, left[row] + step * group, 4);
        const auto a = hn::BitCast(elements, hn::Set(groups, bits));
        HWY_UNROLL(4)
        for (std::int64_t v = 0; v < Vectors; ++v) {
          const auto b = hn::Load(elements, right[step] + v * lanes * group);
          Floats& sum = sums[row * Vectors + v];
          if constexpr (group == 1) {
            sum = hn::MulAdd(a, b, sum);
          } else {
            sum = hn::ReorderWidenMulAccumulate(floats, a, b, sum, spare[row * Vectors + v]);
          }
        }
      }
    }
    HWY_UNROLL(24)
    for (std::int64_t i = 0; i < tile_rows * Vectors; ++i) {
      if constexpr (group == 2) sums[i] = hn::RearrangeToOddPlusEven(sums[i], spare[i]);
      store(sums[i], out + i / Vectors * out_stride + i % Vectors * lanes);
    }
  }

  std::int64_t size_, padded_size_, padded_keys_;
  hwy::AlignedVector<T> queries_, keys_, values_, weights_;
  hwy::AlignedVector<float> scores_, sums_;
};

}  // namespace simd
#endif

namespace detail {

// `mask` is [count, 1, 1, longest], and as scaled_dot_product_attention takes it.
VTX_INLINE at::Tensor padded_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                       std::int64_t heads, bool causal,
                                       const std::optional<at::Tensor>& mask) {
  const auto by_head = [heads](const Ragged& ragged) {
    return ragged.padded().unflatten(2, {heads, -1}).transpose(1, 2);  // [count, heads, longest, head size]
  };
  const at::Tensor mixed = at::scaled_dot_product_attention(by_head(queries), by_head(keys),
                                                            by_head(keys.with(values)), mask, 0, causal);
  return queries.unpad(mixed.transpose(1, 2).flatten(2));
}

#ifdef VTX_WITH_KERNELS

VTX_INLINE bool can_fuse_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                   std::int64_t heads) {
  const std::int64_t width = values.size(1);
  const auto readable = [&](const at::Tensor& x, const Ragged& sequences) {
    return x.scalar_type() == values.scalar_type() && x.stride(1) == 1 &&
           x.sizes() == at::IntArrayRef({sequences.offsets.back(), width});
  };
  return is_tunable(values) && width % (2 * heads) == 0 && queries.size() == keys.size() &&
         readable(queries.rows, queries) && readable(keys.rows, keys) && readable(values, keys);
}

VTX_INLINE at::Tensor fused_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                      std::int64_t heads, bool causal, const float* key_sizes) {
  const std::int64_t head_size = values.size(1) / heads;
  at::Tensor out = at::empty(queries.rows.sizes(), values.options());
  simd::with_element_type(values.scalar_type(), [&]<class T> {
    at::parallel_for(0, keys.size() * heads, 1, [&](std::int64_t first, std::int64_t last) {
      simd::HeadAttention<T> kernel(head_size, keys.longest());
      for (std::int64_t task = first; task < last; ++task) {
        const std::int64_t sequence = task / heads;
        const auto rows_of = [&](const at::Tensor& x, const Ragged& sequences) {
          return typename simd::HeadAttention<T>::Rows{
              simd::data<T>(x) + sequences.offsets[sequence] * x.stride(0) + task % heads * head_size,
              x.stride(0)};
        };
        kernel.run(rows_of(queries.rows, queries), queries.length(sequence), rows_of(keys.rows, keys),
                   rows_of(values, keys), keys.length(sequence), causal,
                   key_sizes == nullptr ? nullptr : key_sizes + keys.offsets[sequence],
                   rows_of(out, queries));
      }
    });
  });
  return out;
}

#endif

}  // namespace detail

VTX_INLINE at::Tensor plain::attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                       std::int64_t heads, bool causal) {
  // Under a causal mask, only padded queries could see padded keys.
  std::optional<at::Tensor> visible;
  if (!causal && keys.size() * keys.longest() != values.size(0))
    visible = keys.mask().unsqueeze(1).unsqueeze(1);
  return detail::padded_attention(queries, keys, values, heads, causal, visible);
}

VTX_INLINE at::Tensor plain::proportional_attention(const Ragged& queries, const Ragged& keys,
                                                    const at::Tensor& values, std::int64_t heads,
                                                    const at::Tensor& key_sizes) {
  const at::Tensor bias = keys.with(key_sizes).padded().log().to(values.scalar_type());  // −∞ on padding
  return detail::padded_attention(queries, keys, values, heads, false, bias.unsqueeze(1).unsqueeze(1));
}

VTX_INLINE at::Tensor attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                std::int64_t heads, bool causal) {
  if (needs_gradient(queries.rows, keys.rows, values))
    return differentiable_attention(queries, keys, values, heads, causal);
#ifdef VTX_WITH_KERNELS
  if (detail::can_fuse_attention(queries, keys, values, heads))
    return detail::fused_attention(queries, keys, values, heads, causal, nullptr);
#endif
  return plain::attention(queries, keys, values, heads, causal);
}

VTX_INLINE at::Tensor proportional_attention(const Ragged& queries, const Ragged& keys,
                                             const at::Tensor& values, std::int64_t heads,
                                             const at::Tensor& key_sizes) {
  TORCH_CHECK(key_sizes.sizes() == at::IntArrayRef({values.size(0)}), "each key must have one size");
#ifdef VTX_WITH_KERNELS
  if (detail::can_fuse_attention(queries, keys, values, heads) &&
      !needs_gradient(queries.rows, keys.rows, values))
    return detail::fused_attention(queries, keys, values, heads, false,
                                   key_sizes.contiguous().const_data_ptr<float>());
#endif
  return plain::proportional_attention(queries, keys, values, heads, key_sizes);
}

}  // namespace vtx::kernels
