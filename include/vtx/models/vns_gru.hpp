#pragma once

#include <memory>
#include <string_view>

#include <boost/describe/enum.hpp>

#include <vtx/encoders/towers.hpp>
#include <vtx/encoders/video_features.hpp>
#include <vtx/models/concept_tagger.hpp>
#include <vtx/models/vns_gru_network.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

struct VnsGruParts {
  VideoFeatures features;
  std::shared_ptr<ConceptTagger> tagger;  ///< may be null
  Vocabulary vocabulary;
  at::Tensor word_vectors;
  std::int64_t hidden_width, factor_width;
};

/// VNS-GRU from raw video. v is the pooled features, scaled; s is the tagger's probabilities and then the
/// towers' class probabilities. With neither, s is constant and the cell is an ordinary low-rank GRU.
class VnsGruCaptioner : public Captioner {
 public:
  static constexpr std::string_view architecture = "vns-gru";

  VnsGruCaptioner(VnsGruParts parts, at::ScalarType dtype, Random random);
  static std::shared_ptr<VnsGruCaptioner> load(const Json& description, const Path& folder, Runtime runtime);

  /// `visual` is the training clips' pooled features.
  void scale_on(const at::Tensor& visual, Scaling scaling) { scaling_->fit(visual, scaling); }
  ClipStreams streams_of(const PooledFeatures& features) const;

  ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const override;
  ClipStreams read(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const override;
  CaptionNetwork& network() const override { return *network_; }
  std::vector<std::int64_t> tokens_of(std::string_view caption) const override;
  std::string text_of(std::span<const std::int64_t> tokens) const override;
  std::span<const std::string> fitted_ids() const override;

 private:
  JsonObject save_parts(const Path& folder) const override;

  VnsGruParts parts_;
  Module all_;
  std::shared_ptr<FeatureScaling> scaling_;
  std::shared_ptr<VnsGruNetwork> network_;
};

/// The language of the tagger's keywords: `target` is that of the captions to write.
enum class Keywords { none, english, target };
BOOST_DESCRIBE_ENUM(Keywords, none, english, target)

/// A recipe's Model. The text tower gives the word vectors, unless --word-vectors names a file.
template <class VisualType, Keywords TaggerKeywords, class TextType = MultilingualClipText>
struct VnsGru : Towers<VisualType, TextType> {
  using Family = VnsGruCaptioner;
  static constexpr Keywords keywords = TaggerKeywords;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/vns_gru.ipp>
#endif
