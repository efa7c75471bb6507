#pragma once

#include <memory>
#include <span>
#include <vector>

#include <vtx/models/captioner.hpp>
#include <vtx/models/stacked_encoder.hpp>
#include <vtx/models/syntax_encoder.hpp>

namespace vtx {

struct VslanShape {
  std::vector<std::int64_t> streams = {};  ///< the width of each
  std::int64_t words = 0, width = 1024, heads = 8;
  SyntaxShape syntax = {};
};

/// Our reconstruction of VSLAN (Deb et al. 2022). With G and Y from the stacked encoder, and p from the
/// syntax encoder, each word comes from
///
///     h = LSTM([e(the last word); G + p + the last o])
///     a = LN(Linear[h; LAN(h, Y)]),    o = GLU(Linear[a; h])
///
/// and the logits are Linear(o). A caption with tags is read with their p, and any other with a planned one.
class VslanNetwork : public CaptionNetwork {
 public:
  VslanNetwork(const VslanShape& shape, at::ScalarType dtype, Random random);

  /// Adjacent captions of a clip share one pass through the encoder. κ is the batch's progress.
  TokenLosses losses(const CaptionBatch& batch) const override;
  at::Tensor token_losses(const ClipStreams& clips, const Ragged& captions,
                          KeyedDropout dropout) const override;
  std::unique_ptr<StepDecoder> start(const ClipStreams& clips) const override {
    return start_drawn(clips, {});
  }
  std::unique_ptr<StepDecoder> start_drawn(const ClipStreams& clips,
                                           std::span<const Random> keys) const override;

  const VslanShape& shape() const { return shape_; }

 private:
  class Recurrence;
  class Decoder;

  Encoded encode(const ClipStreams& clips, const RowDropout& dropout) const;
  at::Tensor word_gates(const at::Tensor& tokens, const RowDropout& dropout) const;
  at::Tensor word_losses(const Ragged& memory, std::span<const std::int64_t> clips, const at::Tensor& context,
                         const Ragged& captions, const RowDropout& dropout) const;

  VslanShape shape_;
  std::shared_ptr<StackedEncoder> encoder_;
  std::shared_ptr<SyntaxEncoder> syntax_;
  at::Tensor words_;
  std::shared_ptr<LocalAttention> attention_;
  std::shared_ptr<Dense> from_word_, from_state_, merge_, output_, logits_;
  std::shared_ptr<LayerNorm> norm_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/vslan_network.ipp>
#endif
