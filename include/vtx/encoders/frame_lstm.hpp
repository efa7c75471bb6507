#pragma once

#include <memory>

#include <vtx/encoders/temporal.hpp>
#include <vtx/nn/lstm.hpp>

namespace vtx {

/// h = e + LSTM(e), one forward layer: CLIP4Clip's seqLSTM (Luo et al. 2021).
class FrameLstm : public TemporalEncoder {
 public:
  static constexpr std::string_view kind = "lstm";
  explicit FrameLstm(const HeadShape& shape)
      : cell_(register_module("cell", std::make_shared<LstmCell>(shape.width, shape.width, shape.random))) {}

  Ragged forward(const Ragged& frames, at::ScalarType dtype) const override {
    return frames.with(frames.rows.add(cell_->forward(frames, dtype).rows));
  }

 private:
  std::shared_ptr<LstmCell> cell_;
};

static_assert(TemporalPolicy<FrameLstm>);

}  // namespace vtx
