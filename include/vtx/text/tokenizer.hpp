#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/hub.hpp>

namespace vtx {

/// A pretrained text tower's tokeniser, with Hugging Face's ids: CLIP's BPE, WordPiece or SentencePiece
/// Unigram. Cheap to copy and thread-safe.
class Tokenizer {
 public:
  /// Reads tokenizer.json, else vocab.txt, else vocab.json and merges.txt. Any step or setting that is not
  /// implemented is refused by name.
  static Tokenizer load(const Repository& repository);

  /// The start token, as much of the text as `max_tokens` leaves room for, and the end token. Never padded.
  std::vector<std::int32_t> encode(std::string_view text, int max_tokens) const;

  /// Leaves out special tokens.
  std::string decode(std::span<const std::int32_t> ids) const;

  /// One more than the largest id.
  std::size_t size() const;

  /// The id for text that the vocabulary cannot spell. CLIP has none: it spells bytes.
  std::optional<std::int32_t> unknown_id() const;

  /// The repository's files that were read. A folder with copies of them loads as the same tokeniser.
  std::vector<std::string> files() const;

  /// A fingerprint of those files, for cache keys.
  std::string identity() const;

 private:
  struct State;
  explicit Tokenizer(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/tokenizer.ipp>
#endif
