#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <span>

#include <boost/algorithm/string/predicate.hpp>

#include <vtx/core/error.hpp>
#include <vtx/io/safetensors.hpp>
#include <vtx/media/stored_frames.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* stored_frames_format = "vtx-frames-1";

}  // namespace detail

VTX_INLINE std::string describe_framing(std::string_view sampler, const Resize& resize) {
  return std::format("{}, {} to {} pixels{}{}", sampler,
                     resize.filter == Filter::bicubic ? "bicubic" : "bilinear", resize.size,
                     resize.short_side == 0 ? "" : std::format(" cut from {}", resize.short_side),
                     resize.round_crop_to_even ? " at an offset rounded to even" : "");
}

VTX_INLINE bool holds_stored_frames(const Path& path) {
  return boost::iequals(path.extension().native(), stored_frames_extension, std::locale::classic());
}

VTX_INLINE void write_stored_frames(const Path& path, const StoredFrames& stored) {
  const auto bytes = [](const auto& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
  };
  const Frames& frames = stored.frames;
  write_safetensors(path,
                    {{"pixels", {"U8", {frames.count(), frames.size, frames.size, 3}, bytes(frames.pixels)}},
                     {"times_s", {"F64", {frames.count()}, bytes(frames.times_s)}}},
                    {{"format", detail::stored_frames_format}, {"framing", stored.framing}},
                    Durability::cached);
}

VTX_INLINE StoredFrames read_stored_frames(const Clip& clip) {
  const auto refusal = [&](std::string_view reason) {
    return Error("cannot read the frames {}: {}", clip.path.string(), reason);
  };
  if (clip.start_s != 0 || clip.end_s) throw refusal("they are a whole video's, so no range can be cut out");
  const Safetensors file(clip.path);
  auto metadata = file.metadata();
  auto tensors = file.tensors();
  if (metadata["format"] != detail::stored_frames_format)
    throw refusal("this release of `vtx encode --pixels` did not write them");

  const TensorView &pixels = tensors["pixels"], &times = tensors["times_s"];
  const std::vector<std::int64_t>& shape = pixels.shape;
  if (pixels.dtype != "U8" || shape.size() != 4 || pixels.bytes.empty() || shape[1] != shape[2] ||
      shape[1] > max_resized_side || shape[3] != 3 || times.dtype != "F64" ||
      times.shape != std::vector{shape[0]}) {
    throw refusal("expected uint8 pixels [frames, side, side, 3] and float64 times_s [frames]");
  }
  Frames frames{
      static_cast<int>(shape[1]), std::vector<double>(shape[0]), {pixels.bytes.begin(), pixels.bytes.end()}};
  std::memcpy(frames.times_s.data(), times.bytes.data(), times.bytes.size());
  if (!std::ranges::all_of(frames.times_s, [](double time_s) { return std::isfinite(time_s); }) ||
      !std::ranges::is_sorted(frames.times_s)) {
    throw refusal("their times do not ascend");
  }
  return {std::move(frames), metadata["framing"]};
}

}  // namespace vtx
