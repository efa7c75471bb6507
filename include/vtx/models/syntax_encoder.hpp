#pragma once

#include <memory>
#include <span>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/dense.hpp>

namespace vtx {

struct SyntaxShape {
  std::int64_t tags = 0;  ///< with the end, which is 0
  std::int64_t width = 512, tag_width = 128, latent_width = 64;
  std::int64_t max_steps = 26;
  /// Of the tags in a drawn plan. At 0 each is the likeliest, and only z varies.
  double temperature = 1;
  /// The share of sentences that are read with a code of zero. The likeliest tag at each step makes a poor
  /// plan, often one noun after another, so a model that has learnt to do without a plan uses only drawn
  /// ones.
  double plan_dropout = 0;
};

/// VSLAN's variational part-of-speech encoder: a conditional VAE with a latent z for each tag τ. From
/// u = tanh(Linear G), each step has
///
///     prior(z | u, G),    posterior(z | u, G, τ),    logits of τ = Linear[z; u],    u ← GRU([e(τ); z], u)
///
/// Both are diagonal Gaussians from a hidden layer. A sentence's syntax code is Linear(the last u).
class SyntaxEncoder : public Module {
 public:
  /// G and the code are `video_width` wide.
  SyntaxEncoder(const SyntaxShape& shape, std::int64_t video_width, at::ScalarType dtype, Random random);

  struct Reading {
    at::Tensor codes;   ///< a row for each sentence
    at::Tensor losses;  ///< for each tag, its cross-entropy + κ·KL(posterior ‖ prior)
  };

  /// Follows true `tags`, drawing z from the posterior. `video` and `keys` have an entry for each sentence.
  Reading read(const at::Tensor& video, const Ragged& tags, std::span<const Random> keys, double kappa) const;

  /// The codes of plans of its own, each row's drawn with its key. Without keys they are zero if there is any
  /// `plan_dropout`, or else follow the prior's means and the likeliest tags. A plan is a choice, so
  /// gradients reach the last layer alone.
  at::Tensor plan(const at::Tensor& video, std::span<const Random> keys = {}) const;

 private:
  struct Gaussian {
    std::shared_ptr<Dense> from_video, from_step, moments;
  };

  at::Tensor planned_state(const at::Tensor& video, std::span<const Random> keys) const;

  SyntaxShape shape_;
  at::Tensor tags_;
  Gaussian prior_, posterior_;
  std::shared_ptr<Dense> first_, input_, recurrent_, logits_, code_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/syntax_encoder.ipp>
#endif
