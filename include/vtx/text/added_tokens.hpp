#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/text/unicode.hpp>

namespace vtx::detail {

/// An entry of "added_tokens" in tokenizer.json.
struct AddedToken {
  std::int32_t id = -1;
  std::string content;
  bool special = false, normalized = false, single_word = false;
  bool lstrip = false, rstrip = false;  ///< Takes the whitespace on that side with it.
};

/// Tokens such as "[SEP]", which are found whole in a text before the rest is cut into pieces.
class AddedTokens {
 public:
  void add(const AddedToken& token) {
    if (token.content.empty()) return;
    first_bytes_.set(static_cast<unsigned char>(token.content.front()));
    lengths_.insert(token.content.size());
    tokens_[token.content] = token;
  }

  /// From left to right, appends the id of each longest match and passes the text between to `between`.
  template <class Between>
  void split(std::string_view text, std::vector<std::int32_t>& ids, const Between& between) const {
    for (std::size_t position = 0; position < text.size();) {
      const AddedToken* token = match(text.substr(position));
      if (token == nullptr) {
        ++position;
        continue;
      }
      const std::string_view before = text.substr(0, position);
      between(token->lstrip ? without_trailing_whitespace(before) : before);
      ids.push_back(token->id);
      text.remove_prefix(position + token->content.size());
      position = 0;
      for (std::size_t next = 0;
           token->rstrip && !text.empty() && unicode::is_whitespace(unicode::next(text, next)); next = 0) {
        text.remove_prefix(next);
      }
    }
    between(text);
  }

 private:
  const AddedToken* match(std::string_view text) const {
    if (!first_bytes_[static_cast<unsigned char>(text.front())]) return nullptr;
    for (const std::size_t length : lengths_) {
      if (const auto found = tokens_.find(text.substr(0, length)); found != tokens_.end())
        return &found->second;
    }
    return nullptr;
  }

  static std::string_view without_trailing_whitespace(std::string_view text) {
    return {text.begin(), unicode::trim(text).end()};
  }

  std::bitset<256> first_bytes_;
  std::set<std::size_t, std::greater<>> lengths_;
  std::map<std::string, AddedToken, std::less<>> tokens_;
};

}  // namespace vtx::detail
