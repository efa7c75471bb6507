#include <vtx/encoders/families.hpp>
#include <vtx/encoders/visual_tower.hpp>
#include <vtx/kernels/device.hpp>

namespace vtx {
namespace detail {

// A size is a number, {"height", "width"} or {"shortest_edge"}.
VTX_INLINE int read_side(const Json& settings, std::string_view key, int fallback) {
  const Json* size = find_member(settings, key);
  if (size == nullptr || !size->is_object())
    return static_cast<int>(families::read_size(settings, key, fallback, max_tower_side));
  if (member_or(*size, "height", 0) != member_or(*size, "width", 0))
    throw Error("only square inputs are supported");
  return read_side(*size, find_member(*size, "height") ? "height" : "shortest_edge", fallback);
}

}  // namespace detail

VTX_INLINE Json read_image_processor(TowerSource& source) {
  Json settings = source.optional_json("preprocessor_config.json");
  if (!settings.is_null()) return settings;
  return member_or(source.optional_json("processor_config.json"), "image_processor", Json());
}

VTX_INLINE Preprocessing read_preprocessing(TowerSource& source, Preprocessing defaults) {
  return parse_preprocessing(read_image_processor(source), defaults);
}

VTX_INLINE Preprocessing parse_preprocessing(const Json& settings, Preprocessing defaults) {
  Preprocessing read = defaults;
  Resize& resize = read.resize;
  if (member_or(settings, "do_center_crop", defaults.resize.short_side != 0)) {
    const Json* size = find_member(settings, "size");
    if (size != nullptr && find_member(*size, "height") != nullptr) {
      throw Error("the image processor stretches and then crops, which is not supported");
    }
    resize.short_side = detail::read_side(settings, "size", defaults.resize.short_side);
    resize.size = detail::read_side(settings, "crop_size", defaults.resize.size);
    if (resize.size > resize.short_side) throw Error("the image processor's crop is larger than its image");
  } else {
    resize.short_side = 0;
    resize.size = detail::read_side(settings, "size", defaults.resize.size);
  }
  if (const Json* resample = find_member(settings, "resample")) {
    const int pillow_code = from_json<int>(*resample, "resample");
    if (pillow_code != 2 && pillow_code != 3) throw Error("only bilinear and bicubic resizing are supported");
    resize.filter = pillow_code == 2 ? Filter::bilinear : Filter::bicubic;
  }
  const bool normalises = member_or(settings, "do_normalize", true);
  read.mean = normalises ? member_or(settings, "image_mean", defaults.mean) : std::array{0.0F, 0.0F, 0.0F};
  read.deviation =
      normalises ? member_or(settings, "image_std", defaults.deviation) : std::array{1.0F, 1.0F, 1.0F};
  return read;
}

VTX_INLINE at::Tensor VisualTower::normalise(const at::Tensor& pixels) const {
  // Constants as long as the last dimension, rather than 3 long, let these loops vectorise.
  const auto per_value = [&](const std::array<float, 3>& channels) {
    return at::tensor(at::ArrayRef<float>(channels)).repeat({pixels.size(-1) / 3});
  };
  return pixels.to(at::kFloat)
      .sub_(upload(255 * per_value(preprocessing.mean), pixels.device()))
      .mul_(upload(1 / (255 * per_value(preprocessing.deviation)), pixels.device()));
}

VTX_INLINE TensorMap VisualTower::probe() const {
  Image noise = Image::black(301, 199);
  Random random{0};
  for (auto& value : noise.pixels) value = static_cast<std::uint8_t>(random.next());
  Image input = resize(noise, preprocessing.resize);
  const int size = preprocessing.resize.size;
  // A clip's frames must differ, or the output would not show in which order they were read.
  std::vector<at::Tensor> frames{at::from_blob(input.pixels.data(), {size, size, 3}, at::kByte)};
  while (std::ssize(frames) < clip_frames) frames.push_back(frames.back().roll(1, 0));
  return {{"features", forward(at::stack(frames).to(runtime.device))}};
}

}  // namespace vtx
