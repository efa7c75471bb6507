#include <string>
#include <string_view>
#include <utility>

#include <vtx/encoders/families.hpp>
#include <vtx/encoders/video_mae.hpp>

namespace vtx {
namespace detail {

// Published checkpoints call the query's and value's biases q_bias and v_bias, and have none for the key,
// where it would cancel in the softmax. Those that Transformers 5 saves have the usual three.
class VideoMaeWeights : public Weights {
 public:
  VideoMaeWeights(Weights& stored, bool has_biases) : stored_(stored), has_biases_(has_biases) {}

  bool has(const std::string& name) const override { return stored_.has(name); }

  at::Tensor take(const std::string& name, at::IntArrayRef shape) override {
    for (const std::string_view part : {"query.bias", "key.bias", "value.bias"}) {
      if (!name.ends_with(part) || has(name)) continue;
      if (part == "key.bias" || !has_biases_) return at::zeros(shape);
      return stored_.take(name.substr(0, name.size() - part.size() + 1) + "_bias", shape);
    }
    return stored_.take(name, shape);
  }

 private:
  Weights& stored_;
  bool has_biases_;
};

// Row p is sin(p·f₀), cos(p·f₀), sin(p·f₁), …, with fᵢ = 10000^(−2i/width) (Vaswani et al. 2017).
VTX_INLINE at::Tensor sinusoidal_positions(std::int64_t count, std::int64_t width) {
  const at::Tensor frequencies = at::pow(10000.0, at::arange(0, width, 2, at::kDouble) / -width);
  const at::Tensor angles = at::outer(at::arange(count, at::kDouble), frequencies);
  return at::stack({angles.sin(), angles.cos()}, 2).flatten(1).slice(1, 0, width).to(at::kFloat);
}

}  // namespace detail

VTX_INLINE VideoMae::VideoMae(TowerSource& origin, Weights& weights) {
  constexpr std::int64_t most_tokens = 1 << 14;
  const Json& config = origin.config();
  if (!member_or(config, "use_mean_pooling", true)) {
    throw Error(
        "it is only pretrained; name one that was fine-tuned to classify, such as "
        "MCG-NJU/videomae-base-finetuned-kinetics");
  }
  const TransformerConfig transformer =
      families::read_transformer(config, {.width = 768, .layers = 12, .heads = 12, .inner_width = 3072});
  const std::int64_t width = transformer.width;
  const auto side = static_cast<int>(families::read_size(config, "image_size", 224, max_tower_side));
  preprocessing = read_preprocessing(origin, {{.size = side, .short_side = side, .filter = Filter::bilinear},
                                              {0.5F, 0.5F, 0.5F},
                                              {0.5F, 0.5F, 0.5F}});
  if (preprocessing.resize.size != side) {
    throw Error("its image processor gives {} pixels a side, but image_size is {}", preprocessing.resize.size,
                side);
  }
  patch_size_ = families::read_size(config, "patch_size", 16, side);
  clip_frames = families::read_size(config, "num_frames", 16, 256);
  tubelet_frames_ = families::read_size(config, "tubelet_size", 2, clip_frames);
  const std::int64_t grid = side / patch_size_, tokens = clip_frames / tubelet_frames_ * grid * grid;
  if (tokens > most_tokens) throw Error("a clip would be {} tokens; the limit is {}", tokens, most_tokens);
  shape = {width, transformer.layers, transformer.heads};
  output_width = width;

  const std::string projection = "embeddings.patch_embeddings.projection";
  const at::Tensor kernel =
      weights.take(projection + ".weight", {width, 3, tubelet_frames_, patch_size_, patch_size_});
  tubelets_ =
      register_module("tubelets", std::make_shared<Linear>(kernel.permute({0, 2, 3, 4, 1}).flatten(1),
                                                           weights.take(projection + ".bias", {width})));
  positions_ = register_buffer("positions", detail::sinusoidal_positions(tokens, width));
  detail::VideoMaeWeights renamed(weights, member_or(config, "qkv_bias", true));
  blocks_ =
      register_module("blocks", std::make_shared<Transformer>(transformer, renamed, families::vit_names()));
  // Transformers does not give this norm the configured epsilon.
  output_norm_ = register_module("output_norm", std::make_shared<LayerNorm>(weights, "fc_norm", width, 1e-5));
  classifier = Classifier::find(weights, "classifier", width, config);
}

VTX_INLINE at::Tensor VideoMae::forward(const at::Tensor& pixels) const {
  if (pixels.size(0) != clip_frames) {
    throw Error("VideoMAE reads the {} frames of one clip at a time, not {}; use it frozen", clip_frames,
                pixels.size(0));
  }
  const auto dtype = dtype_of(runtime.precision);
  // Windows [steps, grid, grid, 3, frames, rows, columns], then the pixels' own order within each.
  const at::Tensor tubelets = pixels.unfold(0, tubelet_frames_, tubelet_frames_)
                                  .unfold(1, patch_size_, patch_size_)
                                  .unfold(2, patch_size_, patch_size_)
                                  .movedim(3, -1)
                                  .reshape({positions_.size(0), -1});
  const at::Tensor tokens = tubelets_->forward(normalise(tubelets).to(dtype), {.widen = true}) + positions_;
  const Ragged states = blocks_->forward(Ragged::of_equal(tokens.unsqueeze(0)), allowed_runtime().precision);
  return output_norm_->forward(states.rows.mean(0, /*keepdim=*/true));
}

}  // namespace vtx
