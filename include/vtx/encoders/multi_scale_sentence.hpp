#pragma once

#include <cstdint>
#include <memory>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/dense.hpp>

namespace vtx {

/// The views of a sentence that are joined end to end.
struct SentenceScales {
  bool bag = false;   ///< how often each frequent content word occurs
  bool mean = false;  ///< the mean of the content words' frozen vectors
  bool gru = false;   ///< a GRU's state after the first 32 words, whose vectors it learns
};
inline constexpr SentenceScales multi_scale{.bag = true, .mean = true, .gru = true};

struct MultiScaleShape {
  SentenceScales scales;
  std::int64_t frequent_content = 0, frequent = 0;  ///< of the SentenceVocabulary
  std::int64_t word_width = 0, gru_width = 0, width = 0;
  bool averages_states = false;  ///< rather than taking the GRU's last
};

/// Multi-scale sentence vectorisation (Dong et al. 2018) with the linear layer that follows it. The bag is
/// never formed: its share of the product is a sum of rows, and only those get a gradient.
class MultiScaleEncoder : public Module {
 public:
  /// `word_vectors` is fp32 [ids, word_width]; a bag alone does not read it. Products read `dtype`.
  MultiScaleEncoder(const MultiScaleShape& shape, const at::Tensor& word_vectors, at::ScalarType dtype,
                    Random random);

  /// From Vocabulary ids on the host, without the end, to fp32 [sentences, width]. A sentence may be empty.
  /// The GRU's dropout masks hold for a whole sentence.
  at::Tensor forward(const Ragged& sentences, KeyedDropout dropout = {}) const;

 private:
  at::Tensor gru_vectors(const Ragged& sentences, KeyedDropout dropout) const;

  MultiScaleShape shape_;
  at::ScalarType dtype_;
  at::Tensor bias_, bag_, vectors_, gru_words_;
  std::shared_ptr<Dense> gru_input_, recurrent_;
  std::shared_ptr<Linear> dense_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/multi_scale_sentence.ipp>
#endif
