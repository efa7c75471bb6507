#include <ATen/ops/eye.h>

#include <vtx/losses/multi_grained.hpp>

namespace vtx {

VTX_INLINE MultiGrainedScore::MultiGrainedScore(const HeadShape& shape, MultiGrainedOptions options)
    : grain_(options.masked ? Grain::real : Grain::padded) {
  const auto identity = [&](bool used, const char* name, std::int64_t size) {
    return used ? register_parameter(name, at::eye(size)) : at::Tensor();
  };
  weights_ = {.global = identity(options.sentence_clip, "global", shape.width),
              .word_clip = identity(options.word_clip, "word_clip", shape.max_words),
              .sentence_frame = identity(options.sentence_frame, "sentence_frame", shape.max_frames),
              .local = identity(options.word_frame, "local", shape.width),
              .column_words = identity(options.word_frame, "column_words", shape.max_words),
              .row_summaries = identity(options.word_frame, "row_summaries", shape.max_words),
              .row_frames = identity(options.word_frame, "row_frames", shape.max_frames),
              .column_summaries = identity(options.word_frame, "column_summaries", shape.max_frames)};
}

VTX_INLINE at::Tensor MultiGrainedScore::forward(const Encoded& texts, const Encoded& clips,
                                                 at::ScalarType dtype) const {
  return kernels::multi_grained(weights_, texts.whole, texts.parts, clips.whole, clips.parts, dtype);
}

VTX_INLINE at::Tensor MultiGrainedScore::scores(const Encoded& texts, const Encoded& clips,
                                                at::ScalarType dtype) const {
#ifdef VTX_WITH_KERNELS
  if (texts.whole.is_cpu())
    return kernels::multi_grained_in_tiles(weights_, texts.whole, texts.parts, clips.whole, clips.parts,
                                           dtype);
#endif
  return Similarity::scores(texts, clips, dtype);
}

}  // namespace vtx
