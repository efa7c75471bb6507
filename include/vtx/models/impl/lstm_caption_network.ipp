#include <span>

#include <ATen/ATen.h>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/models/lstm_caption_network.hpp>

namespace vtx {

class LstmCaptionNetwork::Decoder : public StepDecoder {
 public:
  Decoder(const LstmCaptionNetwork& network, const ClipStreams& clips)
      : network_(network),
        first_input_(network.first_input(clips)),
        state_(network.cell_->start(clips.size())) {}

  at::Tensor first_logits() override { return advance(first_input_); }

  at::Tensor next_logits(std::span<const std::int64_t> parents,
                         std::span<const std::int64_t> tokens) override {
    const at::Tensor rows = index_tensor(parents, first_input_);
    state_ = {state_.hidden.index_select(0, rows), state_.cell.index_select(0, rows)};
    return advance(network_.vectors_.index_select(0, index_tensor(tokens, rows)));
  }

 private:
  at::Tensor advance(const at::Tensor& x) {
    state_ = network_.cell_->step(x, state_, network_.dtype_);
    return network_.table_.logits(kernels::row_product(state_.hidden, network_.to_word_, network_.dtype_));
  }

  const LstmCaptionNetwork& network_;
  at::Tensor first_input_;
  LstmState state_;
};

VTX_INLINE LstmCaptionNetwork::LstmCaptionNetwork(std::int64_t clip_width, std::int64_t hidden_width,
                                                  const at::Tensor& word_vectors, at::ScalarType dtype,
                                                  Random random)
    : dtype_(dtype),
      vectors_(register_buffer("word_vectors", word_vectors.to(at::kFloat).clone())),
      from_clip_(register_parameter("from_clip",
                                    glorot_normal({clip_width, vectors_.size(1)}, random.fork("clip")))),
      to_word_(register_parameter("to_word",
                                  glorot_normal({hidden_width, vectors_.size(1)}, random.fork("word")))),
      cell_(register_module("cell",
                            std::make_shared<LstmCell>(vectors_.size(1), hidden_width, random.fork("cell")))),
      table_(vectors_, dtype) {}

VTX_INLINE void LstmCaptionNetwork::to(c10::Device device, bool non_blocking) {
  CaptionNetwork::to(device, non_blocking);
  table_ = kernels::WordTable(vectors_, dtype_);
}

VTX_INLINE at::Tensor LstmCaptionNetwork::first_input(const ClipStreams& clips,
                                                      const at::Tensor& mask) const {
  return kernels::row_product(upload(clips.streams.at(0).rows, vectors_.device()), from_clip_, dtype_, mask);
}

VTX_INLINE at::Tensor LstmCaptionNetwork::token_losses(const ClipStreams& clips, const Ragged& captions,
                                                       KeyedDropout dropout) const {
  const Ragged tokens = captions.on(vectors_.device());
  const auto masks = dropout.masks({from_clip_.size(0), to_word_.size(0)}, vectors_.device());
  const at::Tensor starts = index_tensor(std::span(tokens.offsets).first(tokens.size()), vectors_);
  const at::Tensor inputs =
      vectors_.index_select(0, tokens.rows.roll(1)).index_copy_(0, starts, first_input(clips, masks[0]));
  const at::Tensor states = cell_->forward(tokens.with(inputs), dtype_).rows;
  const at::Tensor mask = masks[1].defined() ? masks[1].index_select(0, tokens.owners()) : masks[1];
  return table_.cross_entropy(kernels::row_product(states, to_word_, dtype_, mask), tokens.rows);
}

VTX_INLINE std::unique_ptr<StepDecoder> LstmCaptionNetwork::start(const ClipStreams& clips) const {
  return std::make_unique<Decoder>(*this, clips);
}

}  // namespace vtx
