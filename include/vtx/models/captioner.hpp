#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/decoding/consensus.hpp>
#include <vtx/decoding/search.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* captioner_weights_file = "captioner.safetensors";
inline constexpr const char* caption_corpus_file = "corpus.json";

}  // namespace detail

inline constexpr int max_beams = 64, max_caption_samples = 1024, max_caption_tokens = 512;

/// Training captions by language.
using CaptionCorpus = std::map<std::string, CaptionLists>;
CaptionLists caption_lists(std::span<const Sample> samples);

/// What a network reads of some clips. Each stream has a sequence for each clip; a pooled feature has one
/// row.
struct ClipStreams {
  std::vector<Ragged> streams;

  std::int64_t size() const { return streams.front().size(); }
  ClipStreams select(std::span<const std::int64_t> clips) const;
  /// The first `count` streams on `device`.
  ClipStreams on(c10::Device device, std::size_t count) const;
};

/// Captions to score by teacher forcing, on the host.
struct CaptionBatch {
  const ClipStreams& clips;              ///< which may hold others too
  std::span<const std::int64_t> owners;  ///< each caption's clip
  const Ragged& captions;
  at::Tensor tags = {};       ///< int64 [tokens], where the captions are tagged references
  KeyedDropout dropout = {};  ///< with a key for each caption if it drops anything, or there are tags
  std::span<const Random> clip_keys = {};  ///< likewise, but the same for all captions of a clip
  double progress = 1;                     ///< through the teacher phase, from 0 to 1
};

/// fp32 [tokens].
struct TokenLosses {
  at::Tensor words;     ///< cross-entropies
  at::Tensor own = {};  ///< whatever else the network learns from references, if anything
};

/// The part of a captioner that is trained on captions, and so the part on a GPU. Its arguments are on the
/// host.
class CaptionNetwork : public Module {
 public:
  /// Each token's cross-entropy given the true tokens before it, fp32 [tokens]. `captions` holds int64 ids,
  /// the end included, and `clips` has the clip of each caption.
  virtual at::Tensor token_losses(const ClipStreams& clips, const Ragged& captions,
                                  KeyedDropout dropout) const = 0;
  /// Starts writing, without dropout. The network must outlive the decoder.
  virtual std::unique_ptr<StepDecoder> start(const ClipStreams& clips) const = 0;

  /// What training calls. A network overrides it to share work among a clip's captions, or to read tags.
  virtual TokenLosses losses(const CaptionBatch& batch) const {
    return {token_losses(batch.clips.select(batch.owners), batch.captions, batch.dropout)};
  }
  /// For a network with a latent code: `start` with a row for each key, whose code is drawn with that key.
  /// The keys go clip by clip, as many for each. Other networks return null.
  virtual std::unique_ptr<StepDecoder> start_drawn(const ClipStreams& /*clips*/,
                                                   std::span<const Random> /*keys*/) const {
    return nullptr;
  }
};

/// A whole captioning system, from video to text, whatever its architecture and however it was trained.
class Captioner {
 public:
  virtual ~Captioner() = default;

  std::string language;  ///< in which it writes; choose it before `read`
  TokenRules rules;
  int beams = 1;
  /// What it keeps for retrieval or for consensus, in every language that it writes. It may be empty.
  CaptionCorpus corpus;

  std::vector<std::string> languages() const;
  /// Throws unless `name` is one of its languages.
  void choose_language(std::string_view name);
  /// From now on `caption` chooses among beams and samples by consensus. It needs the corpus.
  void select_by_consensus(const ConsensusOptions& options);
  const std::optional<ConsensusOptions>& consensus() const { return consensus_; }

  /// Throws an Error that lists every clip that cannot be read.
  virtual ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const = 0;
  /// For videos from outside a dataset. One that cannot be read goes to `problems`.
  virtual ClipStreams read(std::span<const Clip> clips, const TensorCache& cache,
                           Problems& problems) const = 0;
  virtual CaptionNetwork& network() const = 0;
  /// A caption's ids, the end included.
  virtual std::vector<std::int64_t> tokens_of(std::string_view caption) const = 0;
  /// Thread-safe.
  virtual std::string text_of(std::span<const std::int64_t> tokens) const = 0;
  /// The ids of the clips whose captions went into the inputs, as a tagger's labels do.
  virtual std::span<const std::string> fitted_ids() const { return {}; }
  /// Writes all that inference needs, or pins it, for load_captioner.
  void save(const Path& folder) const;

  /// The best caption of each clip, which does not depend on the other clips.
  std::vector<std::string> caption(const ClipStreams& clips) const;
  /// `count` captions of each clip, drawn with its own key: each the best for a draw of the network's latent
  /// code or, if it has none, word by word.
  CaptionLists drawn_captions(const ClipStreams& clips, std::span<const Random> keys, int count) const;
  /// Those of a search with `count` beams, the best first. The last is repeated if it finds fewer.
  CaptionLists beam_captions(const ClipStreams& clips, int count) const;
  /// Throws if any of `samples` is among the fitted ids, since its score would mean nothing.
  void require_unseen(std::span<const Sample> samples) const;

 protected:
  /// Writes the architecture's own files, and returns its part of the description.
  virtual JsonObject save_parts(const Path& folder) const = 0;
  /// For a captioner that retrieves: the weight of each clip of the language's corpus, fp32 [clips, those].
  virtual at::Tensor corpus_weights(const ClipStreams& /*clips*/) const { return {}; }
  /// May reorder each clip's beams, of which the first becomes its caption.
  virtual void rerank(const ClipStreams& /*clips*/, std::span<std::vector<Hypothesis>> /*beams*/) const {}

 private:
  std::vector<std::string> caption_batch(const ClipStreams& clips) const;
  std::string agreed_caption(std::vector<Hypothesis> candidates, const at::Tensor& weights) const;

  std::optional<ConsensusOptions> consensus_;
  std::map<std::string, Consensus> consensus_by_language_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/captioner.ipp>
#endif
