#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/encoders/audio_words.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/models/retrieval_model.hpp>
#include <vtx/models/video_tags.hpp>
#include <vtx/models/w2vv_network.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

struct W2vvClips {
  SourceFeatures video;
  at::Tensor audio = {};  ///< undefined for a model that does not listen
};

/// One or more W2vvNetworks, and perhaps tags:
///
///     score = Σ weight·cos(sentence, clip) over the members + the sentence's match with the clip's tags
///
/// Both terms are inner products, so a search ranks exactly as an evaluation does.
class W2vvRetriever : public RetrievalModel {
 public:
  static constexpr std::string_view architecture = "word2visualvec";
  static constexpr int all_sources = -1;

  struct Member {
    std::shared_ptr<W2vvNetwork> network;
    int source = all_sources;  ///< the one that it reads; it also reads any audio
    double weight = 1;

    std::vector<at::Tensor> blocks_of(const W2vvClips& clips) const;
  };

  W2vvRetriever(PooledSources video_sources, Vocabulary words)
      : sources(std::move(video_sources)), vocabulary(std::move(words)) {}

  PooledSources sources;
  Vocabulary vocabulary;
  std::shared_ptr<AudioWords> audio;  ///< may be null
  std::vector<Member> members;
  std::shared_ptr<VideoTags> tags;  ///< may be null

  /// int64 ids, as the networks read them.
  Ragged tokenize(std::span<const std::string> sentences) const;
  W2vvClips read(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const;

  Encoded embed(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const override;
  Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const override;
  at::Tensor scores(const Encoded& queries, const Encoded& clips) const override;
  bool reads_parts() const override { return false; }
  at::Tensor content_of(const at::Tensor& whole) const override;

  void save(const Path& folder) const;
  static std::shared_ptr<W2vvRetriever> load(const Json& description, const Path& folder, Runtime runtime);

 private:
  TensorMap state() const;
};

/// A recipe's Model. `VisualTowers` is a tower type, or a Fused list of them. The text tower only gives the
/// word vectors, unless --word-vectors names a file, and a saved model does not need it.
template <class VisualTowers, SentenceScales Scales = multi_scale, class TextType = MultilingualClipText>
struct Word2VisualVec {
  using Family = W2vvRetriever;
  using Visual = VisualTowers;
  using Text = TextType;
  static constexpr SentenceScales scales = Scales;
  static constexpr bool common_space = false;
};

template <class VisualTowers, SentenceScales Scales = multi_scale, class TextType = MultilingualClipText>
struct W2vvPlusPlus : Word2VisualVec<VisualTowers, Scales, TextType> {
  static constexpr bool common_space = true;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/w2vv_retriever.ipp>
#endif
