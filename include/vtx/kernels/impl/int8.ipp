#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <vtx/kernels/byte_panels.hpp>
#include <vtx/kernels/int8.hpp>
#include <vtx/kernels/simd.hpp>

namespace vtx::kernels::int8 {
namespace detail {

// How large a row may become, in levels: each value, and the Euclidean length of the values of one 16-bit
// sum (0 for any).
struct Limits {
  float value, length = 0;
};

constexpr Limits token_limits(Sums sums) { return sums == Sums::wide ? Limits{127} : Limits{127, 304}; }
constexpr Limits weight_limits(Sums sums) { return sums == Sums::wide ? Limits{127} : Limits{63, 104}; }

// By Cauchy and Schwarz no sum can overflow. Rounding lengthens its 16 values by at most √16 / 2.
static_assert((token_limits(Sums::narrow).length + 2) * (weight_limits(Sums::narrow).length + 2) < 1 << 15);

// Any irregular pattern will do. Without one, the channels' common mean would all land in one of them.
inline constexpr auto signs = [] {
  std::array<float, block_channels> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = (0x9E3779B97F4A7C15U >> i & 1U) != 0 ? -1 : 1;
  return all;
}();

constexpr std::int64_t padded(std::int64_t width) {
  return (width + block_channels - 1) / block_channels * block_channels;
}

#ifdef VTX_WITH_KERNELS

namespace hn = simd::hn;
using simd::Floats, simd::floats, simd::lanes;

// The fast Walsh-Hadamard transform of one block, first within each vector and then between them.
HWY_INLINE void rotate(std::array<Floats, block_channels / lanes>& block) {
  const hn::ScalableTag<std::int32_t> integers;
  HWY_UNROLL(4)
  for (int step = 1; step < lanes; step *= 2) {
    const auto lane = hn::Iota(integers, 0), bit = hn::Set(integers, step);
    const auto partner = hn::IndicesFromVec(floats, hn::Xor(lane, bit));
    const Floats sign = hn::IfThenElse(hn::RebindMask(floats, hn::TestBit(lane, bit)), hn::Set(floats, -1),
                                       hn::Set(floats, 1));
    for (Floats& own : block) own = hn::MulAdd(own, sign, hn::TableLookupLanes(own, partner));
  }
  HWY_UNROLL(4)
  for (std::size_t step = 1; step < block.size(); step *= 2) {
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < block.size(); ++i) {
      if ((i & step) != 0) continue;
      const Floats low = block[i], high = block[i + step];
      block[i] = hn::Add(low, high);
      block[i + step] = hn::Sub(low, high);
    }
  }
}

// Writes the rotated row to `rotated` and returns its largest magnitude, or NaN if it is not finite.
template <class T>
HWY_INLINE float rotate_row(const T* row, std::int64_t width, float* rotated) {
  Floats largest = hn::Zero(floats), not_finite = largest;
  for (std::int64_t start = 0; start < width; start += block_channels) {
    std::array<Floats, block_channels / lanes> block;
    const auto read = [&](std::int64_t count) {
      HWY_UNROLL(16)
      for (std::int64_t i = 0; i < block_channels; i += lanes) {
        block[i / lanes] = i < count ? hn::Mul(simd::load(row + start + i, count - i), simd::load(&signs[i]))
                                     : hn::Zero(floats);
      }
    };
    start + block_channels <= width ? read(block_channels) : read(width - start);
    rotate(block);
    not_finite = hn::MulAdd(block[0], hn::Zero(floats), not_finite);
    Floats own = hn::Zero(floats);
    HWY_UNROLL(16)
    for (std::int64_t i = 0; i < block_channels; i += lanes) {
      own = hn::Max(own, hn::Abs(block[i / lanes]));
      simd::store(block[i / lanes], rotated + start + i);
    }
    largest = hn::Max(largest, own);
  }
  return hn::ReduceMax(floats, largest) + hn::ReduceSum(floats, not_finite);
}

VTX_INLINE float longest_half_run(std::span<const float> row) {
  const hn::FixedTag<float, 4> quad;
  auto longest = hn::Zero(quad);
  for (std::size_t start = 0; start < row.size(); start += byte_run_channels) {
    auto squares = hn::Zero(quad);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < byte_run_channels; i += 4) {
      const auto values = hn::Load(quad, &row[start + i]);
      squares = hn::MulAdd(values, values, squares);
    }
    longest = hn::Max(longest, hn::Add(squares, hn::Reverse2(quad, squares)));
  }
  return std::sqrt(hn::ReduceMax(quad, longest));
}

// Rotates each row and rounds it to levels around `zero`. `steps` gets what one level is worth.
VTX_INLINE void round_rows(const at::Tensor& rows, Limits limits, int zero, const at::Tensor& codes,
                           const at::Tensor& steps) {
  simd::with_element_type(rows.scalar_type(), [&]<class T> {
    at::parallel_for(0, rows.size(0), /*grain_size=*/32, [&](std::int64_t first, std::int64_t last) {
      const hn::ScalableTag<std::int32_t> integers;
      const hn::Rebind<std::uint8_t, decltype(integers)> bytes;
      const std::int64_t width = rows.size(1), stride = rows.stride(0), padded_width = padded(width);
      const auto buffer = hwy::AllocateAligned<float>(padded_width);
      float* rotated = buffer.get();
      const auto offset = hn::Set(integers, zero);
      const T* from = simd::data<T>(rows);
      auto* to = simd::data<std::uint8_t>(codes) + first * padded_width;
      auto* step = simd::data<float>(steps);
      for (std::int64_t row = first; row < last; ++row) {
        step[row] = rotate_row(from + row * stride, width, rotated) / limits.value;
        if (limits.length > 0)
          step[row] =
              std::max(step[row], longest_half_run({rotated, rotated + padded_width}) / limits.length);
        const Floats scale = hn::Set(floats, 1 / std::max(step[row], std::numeric_limits<float>::min()));
        for (std::int64_t i = 0; i < padded_width; i += lanes, to += lanes) {
          const auto code = hn::Add(hn::NearestInt(hn::Mul(simd::load(rotated + i), scale)), offset);
          hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::ScalableTag<std::uint32_t>(), code)), bytes, to);
        }
      }
    });
  });
}

// z·Φ(z) = max(z, 0) − t·Φ(−t) for t = |z|. The last term is a minimax fit up to t = 4, and 0 from there.
// The error, 2.1e-4 at most, is far below that of rounding to 8 bits.
HWY_INLINE Floats rough_gelu(Floats z) {
  const Floats end = hn::Set(floats, 4), t = hn::Min(hn::Abs(z), end);
  Floats series = hn::Set(floats, 6.3748899e-4F);
  for (const float term : {-7.3009013e-3F, 2.7998424e-2F, -2.7052375e-2F, -6.65935e-2F, 1.2515946e-1F})
    series = hn::MulAdd(series, t, hn::Set(floats, term));
  return hn::MulAdd(hn::Mul(t, hn::Sub(t, end)), series, hn::ZeroIfNegative(z));
}

// Calls `use` with the activation as a function of a vector.
template <class Use>
void with_activation(Activation activation, const Use& use) {
  switch (activation) {
    case Activation::none:
      return use([](Floats z) { return z; });
    case Activation::gelu:
      return use([](Floats z) { return rough_gelu(z); });
    case Activation::quick_gelu:
      return use(
          [](Floats z) { return hn::Mul(z, simd::sigmoid(hn::Mul(z, hn::Set(floats, quick_gelu_slope)))); });
    case Activation::relu:
      return use([](Floats z) { return hn::ZeroIfNegative(z); });
    case Activation::tanh:
      return use([](Floats z) { return simd::tanh(z); });
  }
}

#endif

}  // namespace detail

#ifdef VTX_WITH_KERNELS

struct Operand {
  std::int64_t width;
  Sums sums;
  at::Tensor steps;    // fp32 [out]
  at::Tensor offsets;  // int32 [1, out]: the sums of a token that is zero
  std::shared_ptr<const onednn::Operand> wide = {};
  std::optional<simd::BytePanels> narrow = {};

  void add_up(const at::Tensor& tokens, const at::Tensor& out) const {
    narrow ? narrow->multiply(tokens, out) : onednn::multiply(tokens, *wide, out);
  }
};

namespace detail {

// Turns rows of whole-number sums into results.
template <class T, class Activate>
void finish_rows(const at::Tensor& sums, const at::Tensor& token_steps, const Operand& weight,
                 const onednn::Epilogue& epilogue, const Activate& activate, const at::Tensor& out) {
  at::parallel_for(0, out.size(0), /*grain_size=*/32, [&](std::int64_t first, std::int64_t last) {
    const hn::ScalableTag<std::int32_t> integers;
    const std::int64_t width = out.size(1);
    const bool accumulate = epilogue.accumulate;
    const auto *offsets = simd::data<std::int32_t>(weight.offsets),
               *from = simd::data<std::int32_t>(sums) + first * width;
    const float *steps = simd::data<float>(weight.steps), *row_steps = simd::data<float>(token_steps),
                *bias = epilogue.bias.defined() ? simd::data<float>(epilogue.bias) : nullptr;
    T* to = simd::data<T>(out) + first * width;
    for (std::int64_t row = first; row < last; ++row, from += width, to += width) {
      const Floats step = hn::Set(floats, row_steps[row]);
      const auto finish = [&](std::int64_t i, std::int64_t count) {
        const auto read = [&](const std::int32_t* values) {
          return count == lanes ? hn::LoadU(integers, values + i) : hn::LoadN(integers, values + i, count);
        };
        const Floats y =
            activate(hn::MulAdd(hn::ConvertTo(floats, hn::Sub(read(from), read(offsets))),
                                hn::Mul(step, simd::load(steps + i, count)),
                                bias == nullptr ? hn::Zero(floats) : simd::load(bias + i, count)));
        simd::store(accumulate ? hn::Add(y, simd::load(to + i, count)) : y, to + i, count);
      };
      std::int64_t i = 0;
      for (; i + lanes <= width; i += lanes) finish(i, lanes);
      if (i < width) finish(i, width - i);
    }
  });
}

}  // namespace detail

VTX_INLINE Sums fastest_sums() { return onednn::supports(at::kChar) ? Sums::wide : Sums::narrow; }

VTX_INLINE std::shared_ptr<const Operand> pack(const at::Tensor& weight, Sums sums) {
  const at::Tensor codes = at::empty({weight.size(0), detail::padded(weight.size(1))}, at::kChar);
  const at::Tensor steps = at::empty({weight.size(0)}, at::kFloat);
  detail::round_rows(weight.contiguous(), detail::weight_limits(sums), 0, codes, steps);
  // Each of the two rotations lengthens its rows by √block_channels.
  Operand packed{weight.size(1), sums, steps / block_channels, at::zeros({1, weight.size(0)}, at::kInt)};
  if (sums == Sums::narrow) {
    packed.narrow.emplace(codes);
  } else {
    packed.wide = onednn::pack(codes.t(), at::kChar);
    packed.add_up(at::full({1, codes.size(1)}, byte_zero, at::kByte), packed.offsets);
  }
  return std::make_shared<const Operand>(std::move(packed));
}

VTX_INLINE void multiply(const at::Tensor& x, const Operand& weight, const at::Tensor& out,
                         const onednn::Epilogue& epilogue) {
  const std::int64_t rows = x.size(0), columns = weight.steps.size(0);
  TORCH_CHECK(x.size(1) == weight.width && out.sizes() == at::IntArrayRef({rows, columns}),
              "cannot multiply ", x.sizes(), " by [", weight.width, ", ", columns, "] into ", out.sizes());
  // A piece's codes and sums stay in the cache. oneDNN generates code for each height, so few are used.
  constexpr std::int64_t piece_rows = 192, height_step = simd::panel_rows;
  const std::int64_t most = std::min(piece_rows, simd::round_up(rows, height_step));
  const at::Tensor codes = at::empty({most, detail::padded(weight.width)}, at::kByte),
                   steps = at::empty({most}, at::kFloat), sums = at::empty({most, columns}, at::kInt);
  const at::Tensor tokens = x.stride(1) == 1 ? x : x.contiguous();
  for (std::int64_t top = 0; top < rows; top += piece_rows) {
    const std::int64_t count = std::min(piece_rows, rows - top), height = simd::round_up(count, height_step);
    detail::round_rows(tokens.narrow(0, top, count), detail::token_limits(weight.sums), byte_zero, codes,
                       steps);
    weight.add_up(codes.narrow(0, 0, height), sums.narrow(0, 0, height));
    simd::with_element_type(out.scalar_type(), [&]<class T> {
      detail::with_activation(epilogue.activation, [&](const auto& activate) {
        detail::finish_rows<T>(sums, steps, weight, epilogue, activate, out.narrow(0, top, count));
      });
    });
  }
}

#else

VTX_INLINE Sums fastest_sums() { return Sums::wide; }

#endif

VTX_INLINE at::Tensor plain::product(const at::Tensor& x, const at::Tensor& weight, Sums sums) {
  at::Tensor rotation = at::ones({1, 1});
  while (rotation.size(0) < block_channels)
    rotation = at::kron(at::tensor({1.0F, 1.0F, 1.0F, -1.0F}).view({2, 2}), rotation);
  rotation = (at::tensor(at::ArrayRef<float>(detail::signs)).unsqueeze(1) * rotation).to(x.device());
  const auto rounded = [&](const at::Tensor& rows, detail::Limits limits) {
    const at::Tensor rotated = at::pad(rows.to(at::kFloat), {0, detail::padded(rows.size(1)) - rows.size(1)})
                                   .unflatten(1, {-1, block_channels})
                                   .matmul(rotation)
                                   .flatten(1);
    at::Tensor step = rotated.abs().amax(1, /*keepdim=*/true) / limits.value;
    if (limits.length > 0) {
      const at::Tensor lengths = rotated.unflatten(1, {-1, byte_run_channels / 4, 2, 2}).norm(2, {2, 4});
      step = at::maximum(step, lengths.amax({1, 2}).unsqueeze(1) / limits.length);
    }
    return (rotated / step.clamp_min(std::numeric_limits<float>::min())).round() * step;
  };
  return at::mm(rounded(x, detail::token_limits(sums)), rounded(weight, detail::weight_limits(sums)).t()) /
         block_channels;
}

}  // namespace vtx::kernels::int8
