#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>

namespace vtx::detail {

inline constexpr std::int32_t no_piece = -1;
inline constexpr std::int64_t max_pieces = 1 << 22;
inline constexpr std::size_t max_piece_bytes = 1024;

/// A vocabulary, searchable by text and by id.
class PieceTable {
 public:
  /// `vocab` is {piece: id} or [[piece, score], …].
  explicit PieceTable(const Json& vocab);
  PieceTable(const PieceTable&) = delete;
  PieceTable& operator=(const PieceTable&) = delete;

  std::size_t size() const { return texts_.size(); }
  std::size_t longest_bytes() const { return longest_bytes_; }
  std::string_view text(std::size_t id) const { return id < size() ? texts_[id] : ""; }

  /// `no_piece` if there is none.
  std::int32_t find(std::string_view piece) const {
    const auto found = ids_.find(piece);
    return found == ids_.end() ? no_piece : found->second;
  }
  std::int32_t at(std::string_view piece) const;

 private:
  std::string storage_;
  std::vector<std::string_view> texts_;
  boost::unordered_flat_map<std::string_view, std::int32_t> ids_;
  std::size_t longest_bytes_ = 0;
};

/// What differs between kinds of tokeniser. Each is built from the content of a tokenizer.json.
class SubwordModel {
 public:
  explicit SubwordModel(const Json& definition);
  virtual ~SubwordModel() = default;

  virtual std::string normalize(std::string_view text) const = 0;
  /// Splits normalised text into words, and those into pieces.
  virtual void append_ids(std::string_view text, std::vector<std::int32_t>& ids) const = 0;
  virtual std::string join(std::span<const std::string_view> parts) const = 0;
  virtual std::int32_t unknown_id() const = 0;

  const PieceTable& pieces() const { return pieces_; }

 private:
  PieceTable pieces_;
};

/// A member that must be there, without copying it.
const Json& child(const Json& json, std::string_view key);

/// "BPE", "WordPiece", "Unigram", …; older files leave it to be told from the fields.
std::string subword_model_type(const Json& definition);

[[noreturn]] void throw_unsupported_step(std::string_view step, const Json& found);

/// Refuses a `step` that is absent or contradicts `pattern`: JSON that holds the settings which are
/// implemented. A setting that the step leaves out has its default, so a pattern lists defaults only, besides
/// the type.
void require_step(const Json& definition, std::string_view step, std::string_view pattern);

inline bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/subword_model.ipp>
#endif
