#pragma once

#include <cstdint>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

// Linear maps that are solved for rather than trained. All tensors are fp32 and on the CPU.
namespace vtx {

struct AffineMap {
  at::Tensor weight, bias;  ///< [in, out] and [out]

  at::Tensor operator()(const at::Tensor& rows) const { return bias.addmm(rows, weight); }
  /// The map that applies this one and then `next`.
  AffineMap then(const AffineMap& next) const {
    return {weight.mm(next.weight), next(bias.unsqueeze(0)).squeeze(0)};
  }
  /// x ↦ (x − mean)·weight.
  static AffineMap centring(const at::Tensor& mean, const at::Tensor& weight) {
    return {weight, mean.matmul(weight).neg()};
  }
};

/// Captions as vectors, each with its clip and the weight of its evidence.
struct CaptionVectors {
  at::Tensor vectors;  ///< [captions, width]
  at::Tensor owners;   ///< int64 [captions]
  at::Tensor weights;  ///< [captions], positive
};

/// Centres the captions and gives every direction the same variance, but for those much weaker than `ridge`
/// times the average, which stay weak.
AffineMap whitening(const CaptionVectors& captions, double ridge);

struct AlignmentOptions {
  std::int64_t width = 128;
  /// Added to the clips' covariance C, in units of trace(C)/clips, so it fades as the data grows.
  double clip_ridge = 3;
  /// Added to the captions' covariance, in units of its mean eigenvalue.
  double text_ridge = 3;
  /// Each side weights a direction by its correlation to this power.
  double power = 0.5;
};

/// Two maps into a space in which a caption and its clip have a high cosine.
struct Alignment {
  AffineMap clips, texts;
};

/// Canonical correlation analysis (Hotelling 1936) with a ridge on each side. It finds at most
/// `options.width` directions, and fewer than there are `clips` [clips, width]. Every clip has a caption.
Alignment align(const at::Tensor& clips, const CaptionVectors& captions,
                const AlignmentOptions& options = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/alignment.ipp>
#endif
