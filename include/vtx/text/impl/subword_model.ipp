#include <algorithm>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/text/subword_model.hpp>

namespace vtx::detail {

/// Calls `visit(piece, id)` for each entry.
template <class Visit>
void for_each_piece(const Json& vocab, const Visit& visit) {
  if (vocab.is_object()) {
    for (const auto& entry : vocab.get_object())
      visit(entry.key(), from_json<std::int64_t>(entry.value(), "an id"));
    return;
  }
  if (!vocab.is_array()) throw Error("\"vocab\" is neither an object nor a list");
  for (std::int64_t id = 0; const Json& entry : vocab.get_array()) {
    const JsonArray* pair = entry.if_array();
    if (pair == nullptr || pair->size() != 2 || !pair->front().is_string() || !pair->back().is_number()) {
      throw Error("entry {} of \"vocab\" is not [piece, score]", id);
    }
    visit(pair->front().get_string(), id++);
  }
}

VTX_INLINE PieceTable::PieceTable(const Json& vocab) {
  std::size_t bytes = 0, count = 0;
  for_each_piece(vocab, [&](std::string_view piece, std::int64_t id) {
    if (id < 0 || id >= max_pieces || piece.size() > max_piece_bytes) {
      throw Error("'{:.40}' with id {} is past the limits of {} ids and {} bytes a piece", piece, id,
                  max_pieces, max_piece_bytes);
    }
    bytes += piece.size();
    count = std::max<std::size_t>(count, id + 1);
    longest_bytes_ = std::max(longest_bytes_, piece.size());
  });
  storage_.reserve(bytes);  // so that the views stay valid
  texts_.resize(count);
  ids_.reserve(count);
  for_each_piece(vocab, [&](std::string_view piece, std::int64_t id) {
    texts_[id] = std::string_view(storage_.append(piece)).substr(storage_.size() - piece.size());
    ids_.insert_or_assign(texts_[id], static_cast<std::int32_t>(id));
  });
}

VTX_INLINE std::int32_t PieceTable::at(std::string_view piece) const {
  const std::int32_t id = find(piece);
  if (id == no_piece) throw Error("the vocabulary lacks '{:.80}'", piece);
  return id;
}

VTX_INLINE SubwordModel::SubwordModel(const Json& definition)
    : pieces_(child(child(definition, "model"), "vocab")) {}

VTX_INLINE const Json& child(const Json& json, std::string_view key) {
  const Json* found = find_member(json, key);
  if (found == nullptr) throw Error("\"{}\" is missing", key);
  return *found;
}

VTX_INLINE std::string subword_model_type(const Json& definition) {
  const Json& model = child(definition, "model");
  if (find_member(model, "type") != nullptr) return member<std::string>(model, "type");
  if (find_member(model, "merges") != nullptr) return "BPE";
  if (find_member(model, "max_input_chars_per_word") != nullptr) return "WordPiece";
  return child(model, "vocab").is_array() ? "Unigram" : "WordLevel";
}

VTX_INLINE void throw_unsupported_step(std::string_view step, const Json& found) {
  throw Error(
      "its {} {:.200} is not supported; vtx has the tokenisers of CLIP and RoBERTa (BPE), BERT (WordPiece) "
      "and XLM-R "
      "(Unigram)",
      step, boost::json::serialize(found));
}

VTX_INLINE void require_settings(const Json& found, const Json& pattern, const std::string& place) {
  if (found.is_object() && pattern.is_object()) {
    for (const auto& setting : pattern.get_object()) {
      if (const Json* value = find_member(found, setting.key())) {
        require_settings(*value, setting.value(),
                         std::format("{}.{}", place, std::string_view(setting.key())));
      }
    }
  } else if (found.is_array() && pattern.is_array() &&
             found.get_array().size() == pattern.get_array().size()) {
    for (std::size_t index = 0; index < found.get_array().size(); ++index) {
      require_settings(found.at(index), pattern.at(index), std::format("{}[{}]", place, index));
    }
  } else if (found != pattern) {
    throw_unsupported_step(place, found);
  }
}

VTX_INLINE void require_step(const Json& definition, std::string_view step, std::string_view pattern) {
  const Json* found = find_member(definition, step);
  if (found == nullptr) throw_unsupported_step(step, nullptr);
  require_settings(*found, parse_json(pattern, "a pattern"), std::string(step));
}

}  // namespace vtx::detail
