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
  /// Throws if any of `samples` is among the fitted ids, since its score would mean nothing.
  void require_unseen(std::span<const Sample> samples) const;

 protected:
  /// Writes the architecture's own files, and returns its part of the description.
  virtual JsonObject save_parts(const Path& folder) const = 0;
  /// For a captioner that retrieves: the weight of each clip of the language's corpus, fp32 [clips, those].
  virtual at::Tensor corpus_weights(const ClipStreams& /*clips*/) const { return {}; }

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
