#pragma once

#include <memory>

#include <vtx/encoders/sentence_pooling.hpp>
#include <vtx/encoders/staged.hpp>
#include <vtx/encoders/text_tower.hpp>

namespace vtx {

/// BERT (Devlin et al. 2019), RoBERTa, XLM-R (Conneau et al. 2020) and DistilBERT (Sanh et al. 2019), pooled
/// as Sentence Transformers does. Their dropout is not applied in training.
class BertText : public TextTower, public StagedText {
 public:
  /// `origin` gives the configuration, and `weights` the parameters.
  BertText(TowerSource& origin, Weights& weights, Tokenizer own_tokenizer);

  Encoded forward(const Ragged& ids) const override { return finish(ids, embed(ids), 0); }

  std::vector<at::Tensor> embedding_parameters() const override;
  Transformer& blocks() const override { return *blocks_; }
  at::Tensor embed(const Ragged& ids) const override;
  Encoded finish(const Ragged& ids, const at::Tensor& tokens, std::int64_t first_block) const override;

  /// The last state of each text's first token, where `shifts` [tokens, width] add to the embeddings.
  at::Tensor first_states(const Ragged& ids, const at::Tensor& shifts) const;

 private:
  at::Tensor words_, positions_;
  std::shared_ptr<LayerNorm> input_norm_;
  std::shared_ptr<Transformer> blocks_;
  std::shared_ptr<SentencePooling> pooling_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/bert_text.ipp>
#endif
