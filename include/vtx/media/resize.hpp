#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <vtx/core/config.hpp>
#include <vtx/media/image.hpp>

namespace vtx {

enum class Filter { bilinear, bicubic };

struct Resize {
  int size = 224;  ///< The output is size x size.
  /// 0 goes straight to size x size. Otherwise the short side becomes this and the long side
  /// floor(short_side * long / short), and the centre is cut out.
  int short_side = 0;
  Filter filter = Filter::bicubic;
  /// OpenAI CLIP rounds a crop offset that ends in a half to even; others round it down.
  bool round_crop_to_even = false;

  bool operator==(const Resize&) const = default;
};

inline constexpr int max_resized_side = 4096;

/// Pillow's `resize` and `crop`, bit for bit. Only what the crop keeps is computed.
Image resize(const Image& image, const Resize& options);

namespace detail {

/// RGB pixels that someone else owns. Strides are in bytes and of either sign, so a view can be rotated or
/// mirrored. Pixels are moved as 32-bit words: the byte after each must be readable.
struct PixelView {
  const std::uint8_t* origin;
  int width, height;
  std::ptrdiff_t x_stride, y_stride;
  double pixel_aspect = 1;  ///< A pixel's width over its height.
};

void check_resize(const Resize& options);

/// `output` is [size, size, 3], and `options` have passed check_resize.
void resize_view(const PixelView& view, const Resize& options, std::span<std::uint8_t> output);

}  // namespace detail
}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/resize.ipp>
#endif
