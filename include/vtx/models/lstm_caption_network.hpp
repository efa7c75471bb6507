#pragma once

#include <cstdint>
#include <memory>

#include <vtx/kernels/word_table.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/nn/lstm.hpp>

namespace vtx {

/// Show and Tell's decoder (Vinyals et al. 2015): an LSTM whose first input is a map of the clip's first
/// stream, which has one row, and each later one the last word's vector. The logits are the products of a map
/// of the state with those vectors, which are frozen.
class LstmCaptionNetwork : public CaptionNetwork {
 public:
  /// `word_vectors` is fp32 [vocabulary, width]. Products read `dtype`.
  LstmCaptionNetwork(std::int64_t clip_width, std::int64_t hidden_width, const at::Tensor& word_vectors,
                     at::ScalarType dtype, Random random);

  at::Tensor token_losses(const ClipStreams& clips, const Ragged& captions,
                          KeyedDropout dropout) const override;
  std::unique_ptr<StepDecoder> start(const ClipStreams& clips) const override;

  using CaptionNetwork::to;
  void to(c10::Device device, bool non_blocking = false) override;

 private:
  class Decoder;
  at::Tensor first_input(const ClipStreams& clips, const at::Tensor& mask = {}) const;

  at::ScalarType dtype_;
  at::Tensor vectors_, from_clip_, to_word_;
  std::shared_ptr<LstmCell> cell_;
  kernels::WordTable table_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/lstm_caption_network.ipp>
#endif
