#pragma once

#include <memory>
#include <span>
#include <vector>

#include <vtx/nn/encoded.hpp>
#include <vtx/nn/local_attention.hpp>

namespace vtx {

/// VSLAN's encoder. Each stream's items X are read in turn by a summary g, which starts as the first's mean:
///
///     a = LAN(g, X),    Y = LN(X + ReLU(Linear[a; X]))
///     δ = σ(Linear[g; a; g ⊙ a]),    g ← LN(g + (1 − δ) ⊙ a)
///
/// The last two are the aggregation network, whose δ discounts what earlier streams supplied.
class StackedEncoder : public Module {
 public:
  StackedEncoder(std::span<const std::int64_t> stream_widths, std::int64_t width, std::int64_t heads,
                 at::ScalarType dtype, Random random);

  /// For each clip, G = LN(Linear of every g) and the Y of all streams. `dropout` has a key for each clip.
  Encoded forward(std::span<const Ragged> streams, const RowDropout& dropout) const;

 private:
  struct Stage {
    std::shared_ptr<Dense> embed, from_attended, from_item, discount;
    std::shared_ptr<LocalAttention> attention;
    std::shared_ptr<LayerNorm> item_norm, summary_norm;
  };

  std::vector<Stage> stages_;
  std::shared_ptr<Dense> join_;
  std::shared_ptr<LayerNorm> norm_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/stacked_encoder.ipp>
#endif
