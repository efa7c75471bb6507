#pragma once

#include <memory>

#include <vtx/encoders/temporal.hpp>
#include <vtx/nn/head_transformer.hpp>

namespace vtx {

/// h = e + Blocks(e + P): CLIP4Clip's seqTransf (Luo et al. 2021) and X-CLIP's temporal encoder, with the
/// four blocks of their code rather than the three of X-CLIP's paper. Without CLIP's text tower to copy, the
/// blocks start close to the identity, so that training sets out from mean pooling.
class FrameTransformer : public TemporalEncoder {
 public:
  static constexpr std::string_view kind = "transformer";
  explicit FrameTransformer(const HeadShape& shape)
      : encoder_(register_module(
            "encoder", std::make_shared<HeadTransformer>(shape, shape.max_frames, /*branch_scale=*/0.1))) {}

  Ragged forward(const Ragged& frames, at::ScalarType dtype) const override {
    return frames.with(frames.rows.add(encoder_->forward(frames, {}, dtype, Outputs::all).rows));
  }

 private:
  std::shared_ptr<HeadTransformer> encoder_;
};

static_assert(TemporalPolicy<FrameTransformer>);

}  // namespace vtx
