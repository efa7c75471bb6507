#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/media/resize.hpp>

namespace vtx {
namespace detail {

inline constexpr int resize_fraction_bits = 22;  // Pillow's: 32, less 8 for the sample and 2 for overshoot
inline constexpr int resize_block_bytes = 64;
inline constexpr int resize_strip_rows = 16;  // a 32-bit word of a block each

/// One output position: the sum of weights[k] * input[first + k].
struct ResizeTaps {
  int first;
  std::span<const std::int32_t> weights;

  int end() const { return first + static_cast<int>(weights.size()); }
};

VTX_INLINE double resize_kernel(Filter filter, double offset) {
  const double x = std::abs(offset);
  if (filter == Filter::bilinear) return std::max(0.0, 1 - x);
  constexpr double a = -0.5;  // Keys (1981)
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

VTX_INLINE double centre_crop_offset(double side, const Resize& options) {
  const double margin = (side - options.size) / 2;
  return options.round_crop_to_even ? std::nearbyint(margin) : std::floor(margin);
}

/// The taps of the centre `options.size` positions, when `source` pixels are scaled to `scaled`.
class ResizeAxis {
 public:
  ResizeAxis(int source, double scaled, const Resize& options) {
    const double offset = centre_crop_offset(scaled, options);
    const double scale = source / scaled;
    const double stretch = std::max(scale, 1.0);  // widening the kernel is what antialiases
    const double support = (options.filter == Filter::bilinear ? 1 : 2) * stretch;

    std::vector<double> exact(2 * static_cast<std::size_t>(std::ceil(support)) + 1);
    weights_.resize(exact.size() * options.size);
    for (int position = 0; position < options.size; ++position) {
      const double centre = (offset + position + 0.5) * scale;
      const int first = static_cast<int>(std::max(std::floor(centre - support + 0.5), 0.0));
      const int count = std::min(static_cast<int>(std::floor(centre + support + 0.5)), source) - first;
      double total = 0;
      for (int k = 0; k < count; ++k) {
        total += exact[k] = resize_kernel(options.filter, (first + k - centre + 0.5) * (1 / stretch));
      }
      const auto weights = std::span(weights_).subspan(position * exact.size(), count);
      for (int k = 0; k < count; ++k) {
        weights[k] = static_cast<std::int32_t>(std::round(exact[k] / total * (1U << resize_fraction_bits)));
      }
      taps_.push_back({first, weights});
    }
  }
  ResizeAxis(const ResizeAxis&) = delete;
  ResizeAxis& operator=(const ResizeAxis&) = delete;

  const ResizeTaps& operator[](int position) const { return taps_[position]; }
  /// The source pixels that any position reads.
  int first() const { return taps_.front().first; }
  int count() const { return taps_.back().end() - first(); }

 private:
  std::vector<std::int32_t> weights_;
  std::vector<ResizeTaps> taps_;
};

using ResizeBlock = std::array<std::uint8_t, resize_block_bytes>;

/// The weighted sum of blocks that lie `stride` bytes apart. Loops of a fixed length over local arrays are
/// what every compiler vectorises.
VTX_INLINE ResizeBlock blend_blocks(const std::uint8_t* input, std::ptrdiff_t stride,
                                    std::span<const std::int32_t> weights) {
  alignas(resize_block_bytes) std::array<std::int32_t, resize_block_bytes> sums;
  sums.fill(1U << (resize_fraction_bits - 1));
  for (const std::int32_t weight : weights) {
    ResizeBlock samples;
    std::memcpy(samples.data(), input, samples.size());
    for (int i = 0; i < resize_block_bytes; ++i) sums[i] += weight * samples[i];
    input += stride;
  }
  ResizeBlock block;
  for (int i = 0; i < resize_block_bytes; ++i) {
    block[i] = static_cast<std::uint8_t>(std::clamp(sums[i] >> resize_fraction_bits, 0, 255));
  }
  return block;
}

/// The horizontal pass. Strips of rows are transposed, so that a block holds one column of a strip and this
/// pass is the same arithmetic as the vertical one. Writes whole strips, and one byte past each row.
VTX_INLINE void resize_rows(const PixelView& view, const ResizeAxis& across, int size, std::uint8_t* output,
                            std::ptrdiff_t output_stride) {
  constexpr int word = resize_block_bytes / resize_strip_rows;
  const int columns = across.count();
  const std::ptrdiff_t x_stride = view.x_stride;
  std::vector<std::uint8_t> strip(std::size_t{resize_block_bytes} * columns);
  for (int top = 0; top < view.height; top += resize_strip_rows) {
    const int rows = std::min(resize_strip_rows, view.height - top);
    for (int row = 0; row < rows; ++row) {
      const std::uint8_t* from = view.origin + (top + row) * view.y_stride + across.first() * x_stride;
      std::uint8_t* to = &strip[row * word];
      for (std::ptrdiff_t x = 0; x < columns; ++x) {
        std::memcpy(to + x * resize_block_bytes, from + x * x_stride, word);
      }
    }
    for (int x = 0; x < size; ++x) {
      const ResizeBlock column = blend_blocks(&strip[(across[x].first - across.first()) * resize_block_bytes],
                                              resize_block_bytes, across[x].weights);
      std::uint8_t* to = output + top * output_stride + 3 * x;
      for (int row = 0; row < resize_strip_rows; ++row)
        std::memcpy(to + row * output_stride, &column[row * word], word);
    }
  }
}

VTX_INLINE void check_resize(const Resize& options) {
  if (options.size < 1 || options.size > max_resized_side) {
    throw Error("cannot resize to {} pixels: expected 1 to {}", options.size, max_resized_side);
  }
  if (options.short_side != 0 && options.short_side < options.size) {
    throw Error("cannot crop {} pixels from a short side of {}", options.size, options.short_side);
  }
}

VTX_INLINE void resize_view(const PixelView& view, const Resize& options, std::span<std::uint8_t> output) {
  const double shown_width = view.width * view.pixel_aspect, shown_height = view.height;
  const double shortest = std::min(shown_width, shown_height);
  const auto scaled = [&](double side) -> double {
    // The nudge keeps a whole quotient whole when the pixel aspect is not exact in binary.
    return options.short_side == 0 ? options.size : std::floor(options.short_side * side / shortest + 1e-9);
  };
  const double width = scaled(shown_width), height = scaled(shown_height);
  const int row_bytes = 3 * options.size;
  if (width == view.width && height == view.height && view.x_stride == 3) {  // only the crop is left to do
    const auto left = static_cast<int>(centre_crop_offset(width, options));
    const auto top = static_cast<int>(centre_crop_offset(height, options));
    for (int y = 0; y < options.size; ++y) {
      std::copy_n(view.origin + (top + y) * view.y_stride + 3 * left, row_bytes, &output[y * row_bytes]);
    }
    return;
  }
  const ResizeAxis across(view.width, width, options), down(view.height, height, options);

  PixelView needed = view;
  needed.origin += down.first() * view.y_stride;
  needed.height = down.count();
  const std::ptrdiff_t stride = (row_bytes / resize_block_bytes + 1) * resize_block_bytes;
  std::vector<std::uint8_t> narrowed(stride * (needed.height + resize_strip_rows));
  resize_rows(needed, across, options.size, narrowed.data(), stride);

  std::vector<std::uint8_t> row(stride);
  for (int y = 0; y < options.size; ++y) {
    const std::uint8_t* from = &narrowed[(down[y].first - down.first()) * stride];
    for (int byte = 0; byte < row_bytes; byte += resize_block_bytes) {
      std::ranges::copy(blend_blocks(from + byte, stride, down[y].weights), &row[byte]);
    }
    std::copy_n(row.begin(), row_bytes, &output[y * row_bytes]);
  }
}

}  // namespace detail

VTX_INLINE Image resize(const Image& image, const Resize& options) {
  detail::check_resize(options);
  if (image.width < 1 || image.height < 1 ||
      image.pixels.size() != std::size_t{3} * image.width * image.height) {
    throw Error("cannot resize a {}x{} RGB image of {} bytes", image.width, image.height,
                image.pixels.size());
  }
  std::vector<std::uint8_t> padded(image.pixels.size() + 1);
  std::ranges::copy(image.pixels, padded.begin());
  Image result = Image::black(options.size, options.size);
  detail::resize_view({padded.data(), image.width, image.height, 3, 3 * image.width}, options, result.pixels);
  return result;
}

}  // namespace vtx
