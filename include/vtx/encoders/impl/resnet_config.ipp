#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <vtx/encoders/families.hpp>
#include <vtx/encoders/resnet_config.hpp>

namespace vtx::detail {

inline constexpr std::int64_t most_resnet_channels = 1 << 14, most_resnet_blocks = 64, most_resnet_stages = 8;

using StageSizes = std::vector<std::int64_t>;

VTX_INLINE StageSizes read_stage_sizes(const Json& config, std::string_view key, const StageSizes& fallback,
                                       std::int64_t limit) {
  auto sizes = member_or(config, key, fallback);
  if (sizes.empty() || std::ssize(sizes) > most_resnet_stages || std::ranges::min(sizes) < 1 ||
      std::ranges::max(sizes) > limit) {
    throw Error("{} must list 1 to {} numbers, each from 1 to {}", key, most_resnet_stages, limit);
  }
  return sizes;
}

// The short side of which a crop of `size` is the share "crop_pct".
VTX_INLINE int side_before_crop(const Json& settings, int size) {
  const double share = member_or(settings, "crop_pct", 0.875);
  if (std::isnan(share) || share < 0.5 || share > 1)
    throw Error("crop_pct must be from 0.5 to 1, not {}", share);
  return static_cast<int>(size / share);
}

VTX_INLINE ResNetConfig read_transformers_resnet(TowerSource& source) {
  const Json& config = source.config();
  const auto layer_type = member_or<std::string>(config, "layer_type", "bottleneck");
  if (layer_type != "bottleneck" && layer_type != "basic") {
    throw Error("layer_type must be basic or bottleneck, not '{}'", layer_type);
  }
  if (const auto activation = member_or<std::string>(config, "hidden_act", "relu"); activation != "relu") {
    throw Error("the activation '{}' is not supported in a ResNet; relu is", activation);
  }
  static constexpr auto within = [](const std::string& unit) {
    return UnitNames{unit + ".convolution", unit + ".normalization"};
  };
  ResNetConfig read{
      .stem_width = families::read_size(config, "embedding_size", 64, most_resnet_channels),
      .bottleneck = layer_type == "bottleneck",
      .stride_first = member_or(config, "downsample_in_bottleneck", false),
      .stem = within("embedder.embedder"),
      .head = "classifier.1",
      .unit =
          [](auto stage, auto block, auto unit) {
            return within(std::format("encoder.stages.{}.layers.{}.layer.{}", stage, block, unit));
          },
      .shortcut =
          [](auto stage, auto block) {
            return within(std::format("encoder.stages.{}.layers.{}.shortcut", stage, block));
          }};

  const auto depths = read_stage_sizes(config, "depths", {3, 4, 6, 3}, most_resnet_blocks);
  const auto widths = read_stage_sizes(config, "hidden_sizes", {256, 512, 1024, 2048}, most_resnet_channels);
  if (depths.size() != widths.size()) throw Error("depths and hidden_sizes differ in length");
  for (std::size_t stage = 0; stage < depths.size(); ++stage) {
    const bool halves = stage > 0 || member_or(config, "downsample_in_first_stage", false);
    read.stages.push_back(
        {depths[stage], widths[stage] / (read.bottleneck ? 4 : 1), widths[stage], halves ? 2 : 1});
  }

  // Its image processor is ConvNeXt's, which crops small inputs and stretches large ones.
  const Json settings = read_image_processor(source);
  read.preprocessing = parse_preprocessing(settings, {{.size = 224}, imagenet_mean, imagenet_deviation});
  if (Resize& resize = read.preprocessing.resize; resize.short_side == 0 && resize.size < 384) {
    resize.short_side = side_before_crop(settings, resize.size);
  }
  return read;
}

// timm's config.json names an architecture and leaves its sizes to the library.
struct TimmResNet {
  std::string_view name;
  std::array<std::int64_t, 4> layers;
  bool bottleneck = true;
  std::int64_t cardinality = 1, base_width = 64;
};

inline constexpr auto timm_resnets =
    std::to_array<TimmResNet>({{"resnet18", {2, 2, 2, 2}, false},
                               {"resnet34", {3, 4, 6, 3}, false},
                               {"resnet26", {2, 2, 2, 2}},
                               {"resnet50", {3, 4, 6, 3}},
                               {"resnet101", {3, 4, 23, 3}},
                               {"resnet152", {3, 8, 36, 3}},
                               {"wide_resnet50_2", {3, 4, 6, 3}, true, 1, 128},
                               {"wide_resnet101_2", {3, 4, 23, 3}, true, 1, 128},
                               {"resnext50_32x4d", {3, 4, 6, 3}, true, 32, 4},
                               {"resnext101_32x4d", {3, 4, 23, 3}, true, 32, 4},
                               {"resnext101_32x8d", {3, 4, 23, 3}, true, 32, 8},
                               {"resnext101_32x16d", {3, 4, 23, 3}, true, 32, 16},
                               {"resnext101_32x32d", {3, 4, 23, 3}, true, 32, 32},
                               {"resnext101_64x4d", {3, 4, 23, 3}, true, 64, 4}});

VTX_INLINE const TimmResNet& find_timm_resnet(const std::string& architecture) {
  const auto found = std::ranges::find(timm_resnets, architecture, &TimmResNet::name);
  if (found != timm_resnets.end()) return *found;
  std::string known;
  for (const TimmResNet& each : timm_resnets) known += std::format(" {}", each.name);
  throw Error("timm's architecture '{}' is not supported; these are:{}", architecture, known);
}

VTX_INLINE Preprocessing read_timm_preprocessing(const Json& settings) {
  const auto input = member_or(settings, "input_size", std::array{3, 224, 224});
  if (input[0] != 3 || input[1] != input[2] || input[1] < 1 || input[1] > max_tower_side) {
    throw Error("input_size must be [3, N, N], with N from 1 to {}", max_tower_side);
  }
  const auto filter = member_or<std::string>(settings, "interpolation", "bicubic");
  if (filter != "bicubic" && filter != "bilinear") {
    throw Error("interpolation must be bilinear or bicubic, not '{}'", filter);
  }
  if (const auto mode = member_or<std::string>(settings, "crop_mode", "center"); mode != "center") {
    throw Error("crop_mode must be center, not '{}'", mode);
  }
  return {{.size = input[1],
           .short_side = side_before_crop(settings, input[1]),
           .filter = filter == "bicubic" ? Filter::bicubic : Filter::bilinear,
           .round_crop_to_even = true},
          member_or(settings, "mean", imagenet_mean),
          member_or(settings, "std", imagenet_deviation)};
}

VTX_INLINE ResNetConfig read_timm_resnet(const Json& config) {
  const TimmResNet named = find_timm_resnet(member<std::string>(config, "architecture"));
  const Json arguments = member_or(config, "model_args", JsonObject());
  for (const auto& argument : arguments.get_object()) {
    constexpr auto understood =
        std::to_array<std::string_view>({"layers", "channels", "cardinality", "base_width", "in_chans",
                                         "global_pool", "num_classes", "drop_rate", "drop_path_rate"});
    if (const std::string_view key = argument.key(); std::ranges::count(understood, key) == 0) {
      throw Error("model_args changes '{}', which is not supported", key);
    }
  }
  if (const auto pooling = member_or<std::string>(config, "global_pool", "avg");
      pooling != "avg" && !pooling.empty()) {
    throw Error("global_pool must be avg, not '{}'", pooling);
  }
  ResNetConfig read{.groups = families::read_size(arguments, "cardinality", named.cardinality, 256),
                    .bottleneck = named.bottleneck,
                    .preprocessing = read_timm_preprocessing(member_or(config, "pretrained_cfg", config)),
                    .stem = {"conv1", "bn1"},
                    .head = "fc",
                    .unit =
                        [](auto stage, auto block, auto unit) {
                          return UnitNames{std::format("layer{}.{}.conv{}", stage + 1, block, unit + 1),
                                           std::format("layer{}.{}.bn{}", stage + 1, block, unit + 1)};
                        },
                    .shortcut =
                        [](auto stage, auto block) {
                          const std::string prefix = std::format("layer{}.{}.downsample.", stage + 1, block);
                          return UnitNames{prefix + "0", prefix + "1"};
                        }};

  const std::int64_t base_width = families::read_size(arguments, "base_width", named.base_width, 256);
  const auto depths =
      read_stage_sizes(arguments, "layers", {named.layers.begin(), named.layers.end()}, most_resnet_blocks);
  const auto planes = read_stage_sizes(arguments, "channels", {64, 128, 256, 512}, most_resnet_channels / 4);
  if (depths.size() != planes.size()) throw Error("layers and channels differ in length");
  for (std::size_t stage = 0; stage < depths.size(); ++stage) {
    read.stages.push_back({depths[stage], planes[stage] * base_width / 64 * read.groups,
                           planes[stage] * (read.bottleneck ? 4 : 1), stage > 0 ? 2 : 1});
  }
  return read;
}

VTX_INLINE ResNetConfig read_resnet_config(TowerSource& source) {
  return source.model_type() == "resnet" ? read_transformers_resnet(source)
                                         : read_timm_resnet(source.config());
}

}  // namespace vtx::detail
