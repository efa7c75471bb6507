#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/fused_towers.hpp>
#include <vtx/models/caption_memory.hpp>
#include <vtx/models/vns_gru_network.hpp>

namespace vtx {

struct RetrievingGruParts {
  FusedVisual visual;
  Vocabulary vocabulary;  ///< of all its languages
  at::Tensor word_vectors;
  std::vector<std::string> fitted_ids;
  std::int64_t hidden_width, factor_width;
  double retrieval_weight, smoothing;  ///< α and ε
};

/// A captioner in several languages that sees a clip only through the training captions that its features
/// retrieve, since a few hundred clips are too few to learn vision from. With p the retrieved captions' word
/// shares and p₀ the language's usual ones, VNS-GRU's network gets
///
///     v = (√p − √p₀)·E,    s = [the language; v],    logits += ln p₀ + α·ln(p/p₀ + ε)
///
/// The last lets it write words that it has hardly met, and none of another language.
class RetrievingGruCaptioner : public Captioner {
 public:
  static constexpr std::string_view architecture = "retrieving-gru";

  RetrievingGruCaptioner(RetrievingGruParts parts, CaptionCorpus captions, at::ScalarType dtype,
                         Random random);
  static std::shared_ptr<RetrievingGruCaptioner> load(const Json& description, CaptionCorpus captions,
                                                      const Path& folder, Runtime runtime);

  /// Takes the features of the language's corpus, and returns those clips as the network is to learn from
  /// them: each retrieves from the others alone.
  ClipStreams memorise(const at::Tensor& features, double ridge);
  ClipStreams streams_of(const at::Tensor& features) const;

  ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const override;
  ClipStreams read(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const override;
  CaptionNetwork& network() const override { return *network_; }
  std::vector<std::int64_t> tokens_of(std::string_view caption) const override;
  std::string text_of(std::span<const std::int64_t> tokens) const override;
  std::span<const std::string> fitted_ids() const override { return parts_.fitted_ids; }

 private:
  JsonObject save_parts(const Path& folder) const override;
  at::Tensor corpus_weights(const ClipStreams& clips) const override { return clips.streams.at(3).rows; }
  ClipStreams network_inputs(const at::Tensor& weights) const;

  RetrievingGruParts parts_;
  Module all_;
  std::map<std::string, CaptionMemory> memories_;
  std::shared_ptr<VnsGruNetwork> network_;
};

/// A recipe's Model. The text tower gives the word vectors.
template <class VisualTowers, class TextType = MultilingualClipText>
struct RetrievingGru {
  using Family = RetrievingGruCaptioner;
  using Visual = VisualTowers;
  using Text = TextType;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/retrieving_gru.ipp>
#endif
