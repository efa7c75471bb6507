#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>

#include <boost/locale/encoding_utf.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/byte_pairs.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx::detail {

/// The character that stands for each byte in the vocabulary: itself if printable, else one from U+0100 on.
inline constexpr auto byte_symbols = [] {
  std::array<char32_t, 256> symbols{};
  for (char32_t byte = 0, spare = 0x100; byte < 256; ++byte) {
    symbols[byte] = (byte >= 33 && byte <= 126) || (byte >= 161 && byte != 173) ? byte : spare++;
  }
  return symbols;
}();

/// 'L' for a letter, 'N' for a number, ' ' for whitespace and '?' for the rest.
VTX_INLINE char bpe_character_class(char32_t letter) {
  const char kind = unicode::category(letter)[0];
  if (kind == 'L' || kind == 'N') return kind;
  return unicode::is_whitespace(letter) ? ' ' : '?';
}

/// The bytes of the characters of one class with which `text` starts.
VTX_INLINE std::size_t bpe_run_bytes(std::string_view text, bool joins_digits) {
  std::size_t end = 0;
  const char kind = bpe_character_class(unicode::next(text, end));
  for (std::size_t position = end; (joins_digits || kind != 'N') && position < text.size(); end = position) {
    if (bpe_character_class(unicode::next(text, position)) != kind) break;
  }
  return end;
}

VTX_INLINE std::size_t BytePairModel::first_word_bytes(std::string_view text, bool joins_digits) {
  if (text.starts_with('\'')) {
    for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
      if (text.starts_with(ending)) return ending.size();
    }
  }
  return bpe_run_bytes(text, joins_digits);
}

/// A word's pieces as a linked list, and the merges that are open, best and leftmost first.
struct BytePairModel::Workspace {
  struct Symbol {
    std::int32_t id;
    std::ptrdiff_t previous, next;
  };
  using Candidate = std::tuple<std::int32_t, std::ptrdiff_t, std::int32_t>;  // rank, left symbol, merged id
  std::vector<Symbol> symbols;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
};

VTX_INLINE void BytePairModel::read_pieces(const Json& definition, const std::string& suffix) {
  require_step(definition, "model", R"({"dropout": 0, "continuing_subword_prefix": "", "fuse_unk": false,
                                        "byte_fallback": false, "ignore_merges": false})");
  const Json& model = child(definition, "model");
  if (find_member(model, "unk_token") != nullptr)
    unknown_id_ = pieces().at(member<std::string>(model, "unk_token"));
  const auto id_of = [&](const std::string& piece) {
    return pieces().find(piece) == no_piece && unknown_id_ != no_piece ? unknown_id_ : pieces().at(piece);
  };
  for (std::size_t byte = 0; byte < 256; ++byte) {
    const std::string symbol = unicode::encode({&byte_symbols[byte], 1});
    byte_ids_[byte] = id_of(symbol);
    last_byte_ids_[byte] = id_of(symbol + suffix);
  }
  read_merges(child(model, "merges"));
}

VTX_INLINE void BytePairModel::read_merges(const Json& list) {
  if (!list.is_array() || list.get_array().empty()) throw Error("it has no list of merges");
  merges_.reserve(list.get_array().size());
  for (std::int32_t rank = 0; const Json& entry : list.get_array()) {
    std::pair<std::string, std::string> pair;  // written as "a b" or ["a", "b"]
    if (const auto space = entry.is_string() ? entry.get_string().find(' ') : std::string::npos;
        space != std::string::npos) {
      pair = {entry.get_string().subview(0, space), entry.get_string().subview(space + 1)};
    } else {
      pair = from_json<decltype(pair)>(entry, "a merge");
    }
    merges_[{pieces().at(pair.first), pieces().at(pair.second)}] = {rank++,
                                                                    pieces().at(pair.first + pair.second)};
  }
}

VTX_INLINE void BytePairModel::append_word(std::string_view word, std::vector<std::int32_t>& ids) const {
  thread_local Workspace work;
  auto& symbols = work.symbols;
  const std::ptrdiff_t size = std::ssize(word);
  symbols.resize(size);
  for (std::ptrdiff_t at = 0; at < size; ++at) {
    symbols[at] = {(at + 1 < size ? byte_ids_ : last_byte_ids_)[static_cast<unsigned char>(word[at])], at - 1,
                   at + 1};
  }
  const auto merge_at = [&](std::ptrdiff_t left) -> const Merge* {
    if (left < 0 || symbols[left].next == size) return nullptr;
    const auto found = merges_.find({symbols[left].id, symbols[symbols[left].next].id});
    return found == merges_.end() ? nullptr : &found->second;
  };
  const auto offer = [&](std::ptrdiff_t left) {
    if (const Merge* merge = merge_at(left)) work.candidates.emplace(merge->rank, left, merge->id);
  };

  for (std::ptrdiff_t at = 0; at < size; ++at) offer(at);
  while (!work.candidates.empty()) {
    const auto [rank, left, id] = work.candidates.top();
    work.candidates.pop();
    if (const Merge* merge = merge_at(left); merge == nullptr || merge->id != id) continue;  // overtaken
    auto& right = symbols[symbols[left].next];
    right.id = no_piece;
    symbols[left].id = id;
    symbols[left].next = right.next;
    if (right.next < size) symbols[right.next].previous = left;
    offer(symbols[left].previous);
    offer(left);
  }
  for (std::ptrdiff_t at = 0; at < size; at = symbols[at].next) ids.push_back(symbols[at].id);
}

VTX_INLINE std::string BytePairModel::text_of(std::span<const std::string_view> parts) {
  std::string bytes;
  for (const std::string_view part : parts) {
    for (const char32_t symbol : unicode::decode(part)) {
      if (const auto byte = std::ranges::find(byte_symbols, symbol); byte != byte_symbols.end()) {
        bytes += static_cast<char>(byte - byte_symbols.begin());
      } else {
        unicode::append(bytes, symbol);
      }
    }
  }
  // Truncation can cut a character in two; the conversion drops such a remnant.
  return boost::locale::conv::utf_to_utf<char>(bytes);
}

VTX_INLINE ByteLevelBpe::ByteLevelBpe(const Json& definition) : BytePairModel(definition) {
  if (const Json* normalizer = find_member(definition, "normalizer"))
    throw_unsupported_step("normalizer", *normalizer);
  require_step(definition, "pre_tokenizer",
               R"({"type": "ByteLevel", "add_prefix_space": false, "use_regex": true})");
  require_step(definition, "model", R"({"end_of_word_suffix": ""})");
  read_pieces(definition, "");
}

VTX_INLINE void ByteLevelBpe::append_ids(std::string_view text, std::vector<std::int32_t>& ids) const {
  while (!text.empty()) {
    std::size_t bytes = first_word_bytes(text, /*joins_digits=*/true);
    if (unicode::trim(text.substr(0, bytes)).empty() && bytes < text.size()) {
      // The last of a run of whitespace is left for the next word, which takes it if it is a space.
      std::size_t last = bytes - 1;
      while (is_continuation_byte(text[last])) --last;
      if (last > 0) {
        bytes = last;
      } else if (text.front() == ' ') {
        bytes += bpe_run_bytes(text.substr(1), /*joins_digits=*/true);
      }
    }
    append_word(text.substr(0, bytes), ids);
    text.remove_prefix(bytes);
  }
}

}  // namespace vtx::detail
