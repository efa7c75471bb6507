#include <utility>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/encoders/class_prompts.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/models/concept_model.hpp>

namespace vtx {

VTX_INLINE ConceptModel::ConceptModel(std::shared_ptr<VisualTower> visual, std::shared_ptr<TextTower> text,
                                      const TensorCache& cache, FrameSampling frames)
    : visual_(std::move(visual)), text_(std::move(text)), frames_(std::move(frames)) {
  if (!visual_->classifier || visual_->classifier->labels().empty()) {
    throw Error("the concepts model needs a visual tower that has a classifier with named classes");
  }
  const std::vector<std::string> prompts = class_prompts(visual_->classifier->labels());
  const at::Tensor embedded = unit_length(encode_texts(*text_, prompts, text_->max_tokens, cache).whole);
  class_mean_ = embedded.mean(0);
  classes_ = embedded - class_mean_;
}

VTX_INLINE Encoded ConceptModel::embed(std::span<const Sample> samples, const TensorCache& cache,
                                       Problems& problems) const {
  constexpr double temperature = 4;
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> parts(samples.size(), at::empty({0, classes_.size(1)}));
  const at::Tensor whole = at::zeros({std::ssize(samples), classes_.size(1)});
  encode_clips(*visual_, clips_of(samples), {frames_, cache}, problems,
               [&](std::size_t clip, const at::Tensor& frames) {
                 const at::Tensor shares = (visual_->classifier->logits(frames) / temperature).softmax(1);
                 parts[clip] = unit_length(shares.mean(0, true).mm(classes_));
                 whole[static_cast<std::int64_t>(clip)].copy_(parts[clip][0]);
               });
  return {whole, samples.empty() ? Ragged{whole} : Ragged::of(parts)};
}

VTX_INLINE Encoded ConceptModel::embed(std::span<const std::string> queries, const TensorCache& cache) const {
  const at::Tensor sentences = encode_texts(*text_, queries, text_->max_tokens, cache).whole;
  const at::Tensor whole = unit_length(unit_length(sentences) - class_mean_);
  return {whole, Ragged::of_equal(whole.unsqueeze(1))};
}

VTX_INLINE at::Tensor ConceptModel::scores(const Encoded& queries, const Encoded& clips) const {
  return queries.whole.mm(centred(clips.whole, clips.whole.mean(0)).t());
}

VTX_INLINE at::Tensor ConceptModel::centred(const at::Tensor& clips, const at::Tensor& mean) {
  // The centre is shrunk towards the class mean, which is the origin here. That leaves a lone clip its
  // direction.
  constexpr double share_of_mean = 0.6;
  return unit_length(at::sub(clips, mean, share_of_mean));
}

VTX_INLINE std::shared_ptr<ConceptModel> load_concept_model(Runtime runtime, FrameSampling frames) {
  using Visual = ConceptModel::DefaultTowers::Visual;
  using Text = ConceptModel::DefaultTowers::Text;
  return std::make_shared<ConceptModel>(
      load_visual_tower(Repository(std::string(Visual::checkpoint)), runtime),
      load_text_tower(Repository(std::string(Text::checkpoint)), runtime), TensorCache(), std::move(frames));
}

}  // namespace vtx
