#pragma once

// X-CLIP's attention over similarities, for a block of clips at once. Each vector lane is a clip, so no step
// reduces across lanes.
#ifdef VTX_WITH_KERNELS

#include <array>
#include <cstring>
#include <limits>
#include <numbers>

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>

#include <vtx/kernels/panels.hpp>

namespace vtx::kernels::simd::grained {

inline constexpr std::int64_t block_vectors = 2, block_clips = block_vectors * lanes;
using PerClip = std::array<Floats, block_vectors>;

/// `count` similarities for each clip of a block, `stride` floats apart.
struct Series {
  const float* first;
  std::int64_t count, stride;
  const float* penalties =
      nullptr;  ///< [count, block_clips]: 0, or far below 0 where a clip has no such frame

  HWY_INLINE Floats at(std::int64_t i, std::int64_t vector) const {
    return load(first + i * stride + vector * lanes);
  }
  HWY_INLINE Floats penalised(std::int64_t i, std::int64_t vector) const {
    const Floats value = at(i, vector);
    return penalties == nullptr ? value : hn::Add(value, load(penalties + i * block_clips + vector * lanes));
  }
};

/// A(x) = softmax(x/temperature)ᵀ·M·x. M·x is taken as x + (M − I)·x, of which only the product reads `T`.
template <class T>
class Attention {
 public:
  Attention(const at::Tensor& matrix, std::int64_t longest, float temperature) : sharpness_(1 / temperature) {
    if (!matrix.defined()) return;
    const std::int64_t size = matrix.size(0);
    TORCH_CHECK(longest <= size, "a sequence of ", longest, " exceeds the limit of ", size);
    depth_ = round_up(size, group);
    strips_ =
        at::constant_pad_nd(matrix.sub(at::eye(size)), {0, depth_ - size, 0, round_up(size, strip) - size})
            .view({-1, strip, depth_ / group, group})
            .transpose(1, 2)
            .to(group == 1 ? at::kFloat : at::kBFloat16)
            .contiguous();
    entries_ = data<T>(strips_);
  }

  /// Writes `block_clips` values to `out`. `scratch` is aligned and holds (x.count + 1) · block_clips.
  HWY_NOINLINE void operator()(const Series& series, T* scratch, float* out) const {
    const Series x = series;  // a copy, which the stores cannot alias
    PerClip top, total, weighted;
    top.fill(hn::Set(floats, std::numeric_limits<float>::lowest()));
    total.fill(hn::Zero(floats));
    weighted = total;
    for (std::int64_t i = 0; i < x.count; i += group) {
      for (std::int64_t v = 0; v < block_vectors; ++v) {
        top[v] = hn::Max(top[v], x.penalised(i, v));
        const bool paired = group == 2 && i + 1 < x.count;
        if (paired) top[v] = hn::Max(top[v], x.penalised(i + 1, v));
        hn::Store(grouped(x.at(i, v), paired ? x.at(i + 1, v) : hn::Zero(floats)), elements,
                  scratch + i * block_clips + v * lanes * group);
      }
    }
    for (std::int64_t first = 0; first < x.count; first += strip) {
      const auto changes = multiply_strip(entries_ + first * depth_, scratch, x.count);
      HWY_UNROLL(6)
      for (std::int64_t row = 0; row < strip; ++row) {
        if (first + row >= x.count) continue;
        for (std::int64_t v = 0; v < block_vectors; ++v) {
          const Floats share = share_of(hn::Sub(x.penalised(first + row, v), top[v]));
          total[v] = hn::Add(total[v], share);
          weighted[v] =
              hn::MulAdd(share, hn::Add(x.at(first + row, v), changes[row * block_vectors + v]), weighted[v]);
        }
      }
    }
    for (std::int64_t v = 0; v < block_vectors; ++v) store(hn::Div(weighted[v], total[v]), out + v * lanes);
  }

 private:
  static constexpr std::int64_t group = group_size<T>, strip = 4;
  static constexpr hn::ScalableTag<T> elements{};
  static constexpr hn::ScalableTag<std::uint32_t> words{};

  // In bf16, each lane gets both values, rounded to the nearest.
  static HWY_INLINE auto grouped(Floats even, [[maybe_unused]] Floats odd) {
    if constexpr (group == 1) {
      return even;
    } else {
      const auto rounded = [](Floats values) {
        return hn::Add(hn::BitCast(words, values), hn::Set(words, 0x8000));
      };
      return hn::BitCast(
          elements, hn::OrAnd(hn::ShiftRight<16>(rounded(even)), rounded(odd), hn::Set(words, 0xffff0000)));
    }
  }

  static HWY_INLINE auto multiply_strip(const T* entries, const T* x, std::int64_t count) {
    std::array<Floats, strip * block_vectors> sums, spare;  // `spare` as in Panels
    sums.fill(hn::Zero(floats));
    spare = sums;
    for (const T* end = x + count * block_clips; x < end;
         x += group * block_clips, entries += group * strip) {
      HWY_UNROLL(12)
      for (std::int64_t k = 0; k < strip * block_vectors; ++k) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, entries + k / block_vectors * group, sizeof bits);
        const auto entry = hn::BitCast(elements, hn::Set(words, bits));
        const auto value = hn::Load(elements, x + k % block_vectors * lanes * group);
        if constexpr (group == 1) {
          sums[k] = hn::MulAdd(entry, value, sums[k]);
        } else {
          sums[k] = hn::ReorderWidenMulAccumulate(floats, entry, value, sums[k], spare[k]);
        }
      }
    }
    if constexpr (group == 2) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = hn::RearrangeToOddPlusEven(sums[k], spare[k]);
    }
    return sums;
  }

  // exp(gap/temperature) for gap ≤ 0. Rounding the vectors to bf16 moves it by some per cent, so that
  // precision makes do with a cubic, which is within 0.1%.
  HWY_INLINE Floats share_of(Floats gap) const {
    if constexpr (group == 1) {
      return exp_of_negative(hn::Mul(gap, hn::Set(floats, sharpness_)));
    } else {
      const Floats power = hn::Max(hn::Mul(gap, hn::Set(floats, sharpness_ * std::numbers::log2e_v<float>)),
                                   hn::Set(floats, -100.0F));
      // Adding 1.5·2²³ leaves the nearest integer in the lowest bits.
      const Floats shift = hn::Set(floats, 0x1.8p23F), whole = hn::Add(power, shift);
      const Floats fraction = hn::Sub(power, hn::Sub(whole, shift));
      Floats series = hn::Set(floats, 5.55041087e-2F);
      for (const float term : {2.40226507e-1F, std::numbers::ln2_v<float>, 1.0F})
        series = hn::MulAdd(series, fraction, hn::Set(floats, term));
      return hn::BitCast(floats,
                         hn::Add(hn::BitCast(words, series), hn::ShiftLeft<23>(hn::BitCast(words, whole))));
    }
  }

  float sharpness_;
  std::int64_t depth_ = 0;
  at::Tensor strips_;  // M − I as [rows / strip, depth / group, strip, group]
  const T* entries_ = nullptr;
};

/// The gradients of A, one vector of clips at a time. With p the softmax and y = M·x,
/// ∂A/∂x = Mᵀp + p ⊙ (y − A)/temperature and ∂A/∂M = p·xᵀ.
class AttentionGradient {
 public:
  /// `matrix` is contiguous, and must outlive this.
  AttentionGradient(const at::Tensor& matrix, float temperature)
      : size_(matrix.size(0)),
        sharpness_(1 / temperature),
        matrix_(data<float>(matrix)),
        values_(size_ * lanes),
        shares_(size_ * lanes),
        sums_(size_ * size_ * lanes) {}

  /// From A and its gradient for a block of clips. `out` has the layout of x.
  void add(const Series& x, const float* result, const float* gradient, float* out) {
    for (std::int64_t v = 0; v < block_vectors; ++v) {
      const Floats scale = load(gradient + v * lanes), attended = load(result + v * lanes);
      weigh(x, v, scale);
      for (std::int64_t i = 0; i < x.count; ++i) {
        const Floats share = load(&shares_[i * lanes]);
        Floats mixed = hn::Neg(attended), direct = hn::Zero(floats);
        const float *row = matrix_ + i * size_, *column = matrix_ + i, *values = values_.data(),
                    *shares = shares_.data();
        float* sum = &sums_[i * size_ * lanes];
        for (std::int64_t j = 0, count = x.count, size = size_; j < count; ++j, sum += lanes) {
          const Floats value = load(values + j * lanes);
          mixed = hn::MulAdd(hn::Set(floats, row[j]), value, mixed);
          direct = hn::MulAdd(hn::Set(floats, column[j * size]), load(shares + j * lanes), direct);
          store(hn::MulAdd(share, value, load(sum)), sum);
        }
        store(hn::MulAdd(hn::Mul(share, hn::Set(floats, sharpness_)), mixed, direct),
              out + i * x.stride + v * lanes);
      }
    }
  }

  /// Writes the matrix's gradient over all calls so far.
  void total(float* out) const {
    for (std::int64_t k = 0; k < size_ * size_; ++k) out[k] = hn::ReduceSum(floats, load(&sums_[k * lanes]));
  }

 private:
  // Sets `values_` to x and `shares_` to scale·p.
  void weigh(const Series& x, std::int64_t v, Floats scale) {
    Floats top = hn::Set(floats, std::numeric_limits<float>::lowest()), sum = hn::Zero(floats);
    for (std::int64_t i = 0; i < x.count; ++i) top = hn::Max(top, x.penalised(i, v));
    for (std::int64_t i = 0; i < x.count; ++i) {
      // Negligible shares become zero, or their products would be subnormal, which is slow.
      const Floats power = hn::Mul(hn::Sub(x.penalised(i, v), top), hn::Set(floats, sharpness_));
      const Floats share = hn::IfThenZeroElse(hn::Lt(power, hn::Set(floats, -30.0F)), exp_of_negative(power));
      sum = hn::Add(sum, share);
      store(share, &shares_[i * lanes]);
      store(x.at(i, v), &values_[i * lanes]);
    }
    const Floats factor = hn::Div(scale, sum);
    for (std::int64_t i = 0; i < x.count; ++i)
      store(hn::Mul(load(&shares_[i * lanes]), factor), &shares_[i * lanes]);
  }

  std::int64_t size_;
  float sharpness_;
  const float* matrix_;
  hwy::AlignedVector<float> values_, shares_, sums_;
};

}  // namespace vtx::kernels::simd::grained

#endif
