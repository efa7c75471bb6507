#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/towers.hpp>
#include <vtx/models/lstm_caption_network.hpp>
#include <vtx/models/video_tags.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

struct LstmCaptionerParts {
  PooledSources sources;
  Vocabulary vocabulary;
  at::Tensor word_vectors;
  std::int64_t hidden_width;
  std::shared_ptr<VideoTags> tags = {};  ///< may be null
  /// Early embedding: the network also reads the mean of the tags' word vectors, weighted by their
  /// confidences.
  bool embeds_tags = false;
};

/// The captioner of Dong et al. (2016), "Early embedding and late reranking". With tags, it takes the beam
/// with the highest
///
///     tag_share·(its match with the clip's tags) + (1 − tag_share)·(its mean log-probability)
///
/// where each term is scaled to run from 0 to 1 over the clip's beams. A clip's streams are the network's
/// input and, if there are tags, their confidences.
class LstmCaptioner : public Captioner {
 public:
  static constexpr std::string_view architecture = "lstm";

  LstmCaptioner(LstmCaptionerParts parts, at::ScalarType dtype, Random random);
  static std::shared_ptr<LstmCaptioner> load(const Json& description, const Path& folder, Runtime runtime);

  double tag_share = 0;

  /// Standardises the network's input on the training clips, and returns their streams.
  ClipStreams fit_inputs(const SourceFeatures& train);
  ClipStreams streams_of(const SourceFeatures& features, bool are_fitted = false) const;

  ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const override;
  ClipStreams read(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const override;
  CaptionNetwork& network() const override { return *network_; }
  std::vector<std::int64_t> tokens_of(std::string_view caption) const override;
  std::string text_of(std::span<const std::int64_t> tokens) const override;
  std::span<const std::string> fitted_ids() const override;

 private:
  JsonObject save_parts(const Path& folder) const override;
  void rerank(const ClipStreams& clips, std::span<std::vector<Hypothesis>> found) const override;

  LstmCaptionerParts parts_;
  at::Tensor tag_vectors_;
  Module all_;
  std::shared_ptr<FeatureScaling> scaling_;
  std::shared_ptr<LstmCaptionNetwork> network_;
};

/// A recipe's Model. The towers are as for Word2VisualVec.
template <class VisualTowers, class TextType = MultilingualClipText>
struct ShowAndTell {
  using Family = LstmCaptioner;
  using Visual = VisualTowers;
  using Text = TextType;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/lstm_captioner.ipp>
#endif
