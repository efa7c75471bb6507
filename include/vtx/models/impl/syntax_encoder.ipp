#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/cells.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/models/syntax_encoder.hpp>
#include <vtx/nn/row_dropout.hpp>

namespace vtx {

namespace detail {

// fp32 [keys, width] on the device of `like`. The host draws it, so that every device gets the same.
template <class Draw>
at::Tensor keyed_noise(std::span<const Random> keys, std::int64_t width, const at::Tensor& like, Draw draw) {
  const at::Tensor noise = at::empty({std::ssize(keys), width});
  for (auto* to = noise.data_ptr<float>(); Random key : keys)
    to = std::generate_n(to, width, [&] { return static_cast<float>(std::invoke(draw, key)); });
  return upload(noise, like.device());
}

// `moments` holds the means and then the logarithms of the variances.
VTX_INLINE at::Tensor gaussian_draw(const at::Tensor& moments, const at::Tensor& noise) {
  const auto parts = moments.chunk(2, 1);
  return at::addcmul(parts[0], (parts[1] * 0.5).exp(), noise);
}

VTX_INLINE at::Tensor gaussian_divergence(const at::Tensor& posterior, const at::Tensor& prior) {
  const auto gap = (posterior - prior).chunk(2, 1);
  return (gap[1].exp() - gap[1] - 1 + gap[0].square() * prior.chunk(2, 1)[1].neg().exp()).sum(1) * 0.5;
}

}  // namespace detail

VTX_INLINE SyntaxEncoder::SyntaxEncoder(const SyntaxShape& shape, std::int64_t video_width,
                                        at::ScalarType dtype, Random random)
    : shape_(shape) {
  const LayerMaker make{*this, dtype, random};
  const auto gaussian = [&](const std::string& name, std::int64_t step_width) {
    return Gaussian{make.dense(name + "_from_video", video_width, shape.width),
                    make.dense(name + "_from_step", step_width, shape.width, /*biased=*/false),
                    make.dense(name + "_moments", shape.width, 2 * shape.latent_width)};
  };
  tags_ = make.table("tags", shape.tags, shape.tag_width);
  prior_ = gaussian("prior", shape.width);
  posterior_ = gaussian("posterior", shape.width + shape.tag_width);
  first_ = make.dense("first", video_width, shape.width);
  input_ = make.dense("input", shape.tag_width + shape.latent_width, 3 * shape.width);
  recurrent_ = make.dense("recurrent", shape.width, 3 * shape.width);
  logits_ = make.dense("logits", shape.latent_width + shape.width, shape.tags);
  code_ = make.dense("code", shape.width, video_width);
}

VTX_INLINE SyntaxEncoder::Reading SyntaxEncoder::read(const at::Tensor& video, const Ragged& tags,
                                                      std::span<const Random> keys, double kappa) const {
  const StepOrder steps(tags);
  const at::Tensor targets = steps.arrange(tags.rows), owners = steps.arrange(tags.owners());
  const auto vectors = steps.split(at::embedding(tags_, targets));
  const auto contexts = steps.split(posterior_.from_video->forward(video).index_select(0, owners));
  const RowDropout of_tags = RowDropout{.keys = {keys.begin(), keys.end()}}.fork("latent").over(steps);
  const auto noises =
      steps.split(detail::keyed_noise(of_tags.keys, shape_.latent_width, video, &Random::normal));
  const auto hidden = posterior_.from_step->repeated(), moments = posterior_.moments->repeated(),
             input = input_->repeated(), recurrent = recurrent_->repeated();

  at::Tensor state = steps.sorted(first_->forward(video).tanh());
  std::vector<at::Tensor> before, after, posteriors, latents;
  for (std::size_t step = 0; step < steps.sizes.size(); ++step) {
    state = before.emplace_back(leading_rows(state, steps.sizes[step]));
    posteriors.push_back(moments(hidden(at::cat({state, vectors[step]}, 1), contexts[step]).relu()));
    latents.push_back(detail::gaussian_draw(posteriors.back(), noises[step]));
    state = after.emplace_back(
        kernels::gru_cell(input(at::cat({vectors[step], latents.back()}, 1)), recurrent(state), state));
  }

  // Nothing in the loop needs the prior or the logits, so all steps share their products.
  const at::Tensor states = at::cat(before);
  const at::Tensor priors = prior_.moments->forward(
      prior_.from_step->forward(states, prior_.from_video->forward(video).index_select(0, owners)).relu());
  const at::Tensor losses = at::cross_entropy_loss(logits_->forward(at::cat({at::cat(latents), states}, 1)),
                                                   targets, {}, at::Reduction::None);
  const at::Tensor kept = detail::keyed_noise(
      keys, 1, video, [&](const Random& key) { return key.fork("plan").uniform() >= shape_.plan_dropout; });
  return {code_->forward(steps.last_rows(at::cat(after))) * kept,
          steps.restore(losses.add(detail::gaussian_divergence(at::cat(posteriors), priors), kappa))};
}

VTX_INLINE at::Tensor SyntaxEncoder::planned_state(const at::Tensor& video,
                                                   std::span<const Random> keys) const {
  const at::NoGradGuard no_gradients;
  const auto hidden = prior_.from_step->repeated(), moments = prior_.moments->repeated(),
             logits = logits_->repeated(), input = input_->repeated(), recurrent = recurrent_->repeated();
  const at::Tensor context = prior_.from_video->forward(video);
  at::Tensor state = first_->forward(video).tanh();
  at::Tensor open = at::ones({video.size(0), 1}, video.options().dtype(at::kBool));
  for (std::int64_t step = 0; step < shape_.max_steps && open.any().item<bool>(); ++step) {
    const at::Tensor prior = moments(hidden(state, context).relu());
    at::Tensor latent = prior.slice(1, 0, shape_.latent_width), gumbel;
    if (!keys.empty()) {
      RowDropout now{.keys = {keys.begin(), keys.end()}};
      for (Random& key : now.keys) key = key.fork(step);
      latent = detail::gaussian_draw(
          prior, detail::keyed_noise(now.fork("latent").keys, shape_.latent_width, video, &Random::normal));
      // The largest of logits plus Gumbel noise is a draw from their softmax.
      gumbel = detail::keyed_noise(now.fork("tag").keys, shape_.tags, video, [&](Random& key) {
        return -shape_.temperature * std::log(-std::log(std::max(key.uniform(), 1e-300)));
      });
    }
    const at::Tensor chosen = logits(at::cat({latent, state}, 1), gumbel).argmax(1);
    const at::Tensor gates = input(at::cat({tags_.index_select(0, chosen), latent}, 1));
    state = at::where(open, kernels::gru_cell(gates, recurrent(state), state), state);
    open = open.logical_and(chosen.ne(0).unsqueeze(1));
  }
  return state;
}

VTX_INLINE at::Tensor SyntaxEncoder::plan(const at::Tensor& video, std::span<const Random> keys) const {
  if (keys.empty() && shape_.plan_dropout > 0) return at::zeros_like(video);
  return code_->forward(planned_state(video, keys));
}

}  // namespace vtx
