#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/decoding/step_decoder.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

/// What a network reads of some clips. Each stream has a sequence for each clip; a pooled feature has one
/// row.
struct ClipStreams {
  std::vector<Ragged> streams;

  std::int64_t size() const { return streams.front().size(); }
  ClipStreams select(std::span<const std::int64_t> clips) const;
};

/// The part of a captioner that is trained on captions.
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

  std::string language;
  TokenRules rules;
  int beams = 1;

  /// Throws an Error that lists every clip that cannot be read.
  virtual ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const = 0;
  /// For videos from outside a dataset. One that cannot be read goes to `problems`.
  virtual ClipStreams read(std::span<const Clip> clips, const TensorCache& cache,
                           Problems& problems) const = 0;
  virtual CaptionNetwork& network() const = 0;
  /// A caption's ids, the end included.
  virtual std::vector<std::int64_t> tokens_of(std::string_view caption) const = 0;
  virtual std::string text_of(std::span<const std::int64_t> tokens) const = 0;
  /// The ids of the clips whose captions went into the inputs, as a tagger's labels do.
  virtual std::span<const std::string> fitted_ids() const { return {}; }
  /// Writes all that inference needs, or pins it, for load_captioner.
  virtual void save(const Path& folder) const = 0;

  /// The best caption of each clip.
  std::vector<std::string> caption(const ClipStreams& clips) const;
  /// Throws if any of `samples` is among the fitted ids, since its score would mean nothing.
  void require_unseen(std::span<const Sample> samples) const;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/captioner.ipp>
#endif
