#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <vtx/kernels/semantic_gru.hpp>
#include <vtx/kernels/word_table.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

struct VnsGruShape {
  std::int64_t visual = 0, semantic = 0, hidden = 512, factor = 64;
};

/// The decoder of Chen et al. (2020): two GRU layers whose weights are modulated by a semantic vector s, with
/// layer normalisation and variational dropout. It reads two pooled streams, v and s. The first input is v·M
/// and each later one E[word]·P; the logits are h·Pᵀ·Eᵀ, with the word vectors E frozen. A third stream, if
/// there is one, has a value for each word, which is added to its logit at every step.
class VnsGruNetwork : public CaptionNetwork {
 public:
  /// `word_vectors` is fp32 [vocabulary, width]. Products read `dtype`.
  VnsGruNetwork(const VnsGruShape& shape, const at::Tensor& word_vectors, at::ScalarType dtype,
                Random random);

  at::Tensor token_losses(const ClipStreams& clips, const Ragged& captions,
                          KeyedDropout dropout) const override;
  std::unique_ptr<StepDecoder> start(const ClipStreams& clips) const override;

  using CaptionNetwork::to;
  void to(c10::Device device, bool non_blocking = false) override;

  const VnsGruShape& shape() const { return shape_; }

 private:
  class Decoder;
  struct Gate {
    at::Tensor semantic;              // [|s|, 3F]: the factors on the input, the state and the video
    at::Tensor video_down, video_up;  // [|v|, F] and [F, H]
  };
  struct Layer {
    std::array<Gate, 3> gates;
    kernels::GruWeights cell;
  };

  ClipStreams inputs_of(const ClipStreams& clips) const { return clips.on(vectors_.device(), 3); }
  std::vector<at::Tensor> masks_of(KeyedDropout dropout) const;
  kernels::GruContext context_of(std::size_t layer, const ClipStreams& clips,
                                 std::span<const at::Tensor> masks) const;
  at::Tensor first_input(const ClipStreams& clips) const;
  at::Tensor word_input(const at::Tensor& tokens) const;
  at::Tensor query(const at::Tensor& state, const at::Tensor& mask = {}) const;

  VnsGruShape shape_;
  at::ScalarType dtype_;
  at::Tensor vectors_, from_video_, from_word_;  // E, M and P
  std::array<Layer, 2> layers_;
  kernels::WordTable table_;
};

/// What every saved captioner with such a network, under the name "network", holds.
class SavedWordNetwork {
 public:
  SavedWordNetwork(const Json& description, const Path& folder);
  void restore_to(const Module& captioner) const { restore(state_of(captioner), stored_, file_.string()); }

  Vocabulary vocabulary;
  at::Tensor word_vectors;
  std::int64_t hidden_width, factor_width;

 private:
  Path file_;
  TensorMap stored_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/vns_gru_network.ipp>
#endif
