#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/unicode.hpp>
#include <vtx/text/unigram.hpp>

namespace vtx::detail {

inline constexpr std::string_view word_start_mark = "▁";

VTX_INLINE Unigram::Unigram(const Json& definition) : SubwordModel(definition) {
  require_step(definition, "model", R"({"byte_fallback": false})");
  require_step(definition, "pre_tokenizer",
               R"({"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"},
      {"type": "Metaspace", "replacement": "▁", "add_prefix_space": true, "prepend_scheme": "always", "split": true}]})");
  if (const Json* normalizer = find_member(definition, "normalizer")) {
    require_step(definition, "normalizer", R"({"type": "Precompiled"})");
    characters_ = CharacterMap(member<std::string>(*normalizer, "precompiled_charsmap"));
  }
  const Json& model = child(definition, "model");
  if (!child(model, "vocab").is_array()) throw Error("\"vocab\" has no scores");
  scores_.reserve(pieces().size());
  for (const Json& entry : child(model, "vocab").get_array())
    scores_.push_back(entry.at(1).to_number<double>());
  unknown_id_ = member<std::int32_t>(model, "unk_id");
  if (unknown_id_ < 0 || unknown_id_ >= std::ssize(scores_))
    throw Error("unk_id {} is no piece", unknown_id_);
  unknown_score_ = std::ranges::min(scores_) - 10;  // SentencePiece's penalty
}

VTX_INLINE void Unigram::append_ids(std::string_view text, std::vector<std::int32_t>& ids) const {
  std::vector<Cut> best;
  best.reserve(32);
  std::string marked;
  for (const std::string_view word : unicode::split_at_whitespace(text)) {
    marked.assign(word.starts_with(word_start_mark) ? "" : word_start_mark).append(word);
    // A ▁ that the text itself holds starts another word.
    for (std::string_view rest = marked; !rest.empty();) {
      const std::string_view part = rest.substr(0, rest.find(word_start_mark, 1));
      append_word(part, best, ids);
      rest.remove_prefix(part.size());
    }
  }
}

VTX_INLINE void Unigram::append_word(std::string_view word, std::vector<Cut>& best,
                                     std::vector<std::int32_t>& ids) const {
  best.assign(word.size() + 1, {});
  const auto next_character = [&](std::size_t position) {
    ++position;
    while (position < word.size() && is_continuation_byte(word[position])) ++position;
    return position;
  };
  // Viterbi. Of equal scores, the cut with the longest last piece stays.
  for (std::size_t start = 0; start < word.size(); start = next_character(start)) {
    const std::size_t first_end = next_character(start);
    const std::size_t last_end = std::clamp(start + pieces().longest_bytes(), first_end, word.size());
    for (std::size_t end = first_end; end <= last_end; end = next_character(end)) {
      const std::int32_t id = pieces().find(word.substr(start, end - start));
      if (id == no_piece && end != first_end) continue;
      const double score = best[start].score + (id == no_piece ? unknown_score_ : scores_[id]);
      if (best[end].id == no_piece || score > best[end].score) {
        best[end] = {score, start, id == no_piece ? unknown_id_ : id};
      }
    }
  }
  const std::size_t first = ids.size();
  for (std::size_t end = word.size(); end > 0; end = best[end].start) {
    const bool fused = best[end].id == unknown_id_ && ids.size() > first && ids.back() == unknown_id_;
    if (!fused) ids.push_back(best[end].id);
  }
  std::ranges::reverse(std::span(ids).subspan(first));
}

VTX_INLINE std::string Unigram::join(std::span<const std::string_view> parts) const {
  std::string text;
  for (const std::string_view part : parts) text += part;
  if (text.starts_with(word_start_mark)) text.erase(0, word_start_mark.size());
  return boost::replace_all_copy(text, word_start_mark, " ");
}

}  // namespace vtx::detail
