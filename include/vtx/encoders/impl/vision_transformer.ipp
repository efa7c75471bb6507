#include <algorithm>
#include <iterator>

#include <vtx/encoders/families.hpp>
#include <vtx/encoders/vision_transformer.hpp>

namespace vtx {
namespace detail {

struct VisionFamily {
  TransformerConfig transformer{.width = 768, .layers = 12, .heads = 12, .inner_width = 3072};
  BlockNames names = families::vit_names();
  std::int64_t patch_size = 16;
  Preprocessing preprocessing;
};

VTX_INLINE VisionFamily vision_family(std::string_view model_type, const std::string& prefix,
                                      int image_size) {
  VisionFamily family;
  if (model_type == "vit") {
    family.preprocessing = {
        {.size = image_size, .filter = Filter::bilinear}, {0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
  } else if (model_type == "dinov2") {
    family.transformer.epsilon = 1e-6;
    family.names = families::dinov2_names();
    family.patch_size = 14;
    family.preprocessing = {
        {.size = 224, .short_side = 256, .filter = Filter::bicubic}, imagenet_mean, imagenet_deviation};
  } else {
    family.transformer.activation = kernels::Activation::quick_gelu;
    family.transformer.epsilon = 1e-5;
    family.names = families::clip_names(prefix);
    family.patch_size = 32;
    family.preprocessing = {
        {.size = image_size, .short_side = image_size, .filter = Filter::bicubic, .round_crop_to_even = true},
        {0.48145466F, 0.4578275F, 0.40821073F},
        {0.26862954F, 0.26130258F, 0.27577711F}};
  }
  return family;
}

// positions is the class row and then a square grid, [1 + from², width].
VTX_INLINE at::Tensor resize_position_grid(const at::Tensor& positions, std::int64_t from, std::int64_t to) {
  if (from == to) return positions;
  const at::Tensor grid = positions.slice(0, 1).t().reshape({1, -1, from, from});
  const at::Tensor resized = at::upsample_bicubic2d(grid, {to, to}, /*align_corners=*/false);
  return at::cat({positions.slice(0, 0, 1), resized.reshape({-1, to * to}).t()});
}

}  // namespace detail

VTX_INLINE VisionTransformer::VisionTransformer(TowerSource& origin, Weights& weights) {
  const std::string type = origin.model_type();
  const bool is_clip = type.starts_with("clip");
  const Json config = families::clip_half(origin.config(), "vision");
  const std::string prefix =
      is_clip && weights.has("vision_model.embeddings.class_embedding") ? "vision_model." : "";
  const std::int64_t image_size = families::read_size(config, "image_size", 224, max_tower_side);
  const auto family = detail::vision_family(type, prefix, static_cast<int>(image_size));
  const TransformerConfig transformer = families::read_transformer(config, family.transformer);
  const std::int64_t width = transformer.width;

  preprocessing = read_preprocessing(origin, family.preprocessing);
  patch_size_ = families::read_size(config, "patch_size", family.patch_size,
                                    std::min<std::int64_t>(image_size, preprocessing.resize.size));
  const std::int64_t stored_grid = image_size / patch_size_, grid = preprocessing.resize.size / patch_size_;
  const std::int64_t stored_rows = 1 + stored_grid * stored_grid;
  shape = {width, transformer.layers, transformer.heads};
  output_width = width;
  batch_frames = std::max<std::int64_t>(1, 800 / (1 + grid * grid));
  // Merging in the first third of the blocks costs DINOv2 far more than it does a supervised ViT. CLIP gets
  // the careful schedule too.
  merge_schedule_ =
      kernels::merge_schedule(1 + grid * grid, shape.layers, type == "vit" ? 0 : shape.layers / 3);

  const auto norm = [&](const char* role, const std::string& name) {
    return register_module(role,
                           std::make_shared<LayerNorm>(weights, prefix + name, width, transformer.epsilon));
  };
  const std::string embeddings = prefix + "embeddings.";
  const std::string patches = embeddings + (is_clip ? "patch_embedding" : "patch_embeddings.projection");
  // The convolution's stride is its size, so it is a linear layer on patches, here in the pixels' own order.
  const at::Tensor kernel = weights.take(patches + ".weight", {width, 3, patch_size_, patch_size_});
  patches_ = register_module(
      "patches", std::make_shared<Linear>(kernel.permute({0, 2, 3, 1}).flatten(1),
                                          is_clip ? at::Tensor() : weights.take(patches + ".bias", {width})));
  const at::Tensor class_token = is_clip ? weights.take(embeddings + "class_embedding", {width})
                                         : weights.take(embeddings + "cls_token", {1, 1, width}).flatten();
  const at::Tensor positions =
      is_clip ? weights.take(embeddings + "position_embedding.weight", {stored_rows, width})
              : weights.take(embeddings + "position_embeddings", {1, stored_rows, width})[0];
  class_token_ = register_parameter("class_token", class_token, false);
  positions_ =
      register_parameter("positions", detail::resize_position_grid(positions, stored_grid, grid), false);
  if (is_clip) input_norm_ = norm("input_norm", "pre_layrnorm");
  blocks_ = register_module("blocks", std::make_shared<Transformer>(transformer, weights, family.names));
  output_norm_ = norm("output_norm", is_clip ? "post_layernorm" : "layernorm");
  if (type == "vit") classifier = Classifier::find(weights, "classifier", width, config);

  if (type == "clip" || (is_clip && weights.has("visual_projection.weight"))) {
    output_width = families::read_size(origin.config(), "projection_dim", 512);
    projection_ = register_module(
        "projection", std::make_shared<Linear>(weights, "visual_projection", width, output_width, false));
  }
}

VTX_INLINE std::vector<at::Tensor> VisionTransformer::embedding_parameters() const {
  std::vector<at::Tensor> all = patches_->parameters();
  all.insert(all.end(), {class_token_, positions_});
  if (input_norm_) std::ranges::copy(input_norm_->parameters(), std::back_inserter(all));
  return all;
}

VTX_INLINE Ragged VisionTransformer::embed(const at::Tensor& pixels) const {
  const auto dtype = dtype_of(runtime.precision);
  const std::int64_t frames = pixels.size(0), patch = patch_size_, grid = pixels.size(1) / patch;
  const at::Tensor patches = pixels.slice(1, 0, grid * patch)
                                 .slice(2, 0, grid * patch)
                                 .reshape({frames, grid, patch, grid, patch * 3})
                                 .transpose(2, 3)
                                 .reshape({frames * grid * grid, -1});
  const at::Tensor embedded = patches_->forward(normalise(patches).to(dtype), {.widen = true});
  Ragged tokens = Ragged::of_equal(
      at::cat({class_token_.expand({frames, 1, -1}), embedded.view({frames, grid * grid, -1})}, 1)
          .add_(positions_));
  if (input_norm_) tokens.rows = input_norm_->forward(tokens.rows);
  return tokens;
}

VTX_INLINE at::Tensor VisionTransformer::finish(Ragged tokens, std::int64_t first_block) const {
  const Runtime allowed = allowed_runtime();
  const at::Tensor class_tokens =
      allowed.merges_tokens && !merge_schedule_.empty()
          ? blocks_
                ->forward_merging(tokens, allowed.precision, merge_schedule_, Outputs::first_of_each,
                                  first_block)
                .values.flatten(0, 1)
          : blocks_->forward(std::move(tokens), allowed.precision, Outputs::first_of_each, first_block).rows;
  const at::Tensor summary = output_norm_->forward(class_tokens);
  return projection_ ? projection_->forward(summary) : summary;
}

}  // namespace vtx
