#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

namespace vtx {

/// A captioner in the middle of writing, which is all that a search needs of it. It keeps a state for each
/// row: hidden vectors, or a transformer's keys and values. Both calls return logits [rows, vocabulary], and
/// a row's logits must not depend on the other rows.
class StepDecoder {
 public:
  virtual ~StepDecoder() = default;
  /// One row for each clip, after any start token or prompt.
  virtual at::Tensor first_logits() = 0;
  /// Row i is the last call's row parents[i] followed by tokens[i]. A parent may be repeated or left out.
  virtual at::Tensor next_logits(std::span<const std::int64_t> parents,
                                 std::span<const std::int64_t> tokens) = 0;
};

struct TokenRules {
  std::int64_t end = 0;
  std::vector<std::int64_t> banned = {};  ///< never written: the unknown, padding and start tokens
  int min_tokens = 1, max_tokens = 20;    ///< without the end
};

}  // namespace vtx
