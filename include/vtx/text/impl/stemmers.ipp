#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include <vtx/text/stemmers.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

class EnglishStemmer {
 public:
  explicit EnglishStemmer(std::u32string word) : word_(std::move(word)) {}

  std::u32string stem() && {
    if (word_.size() < 3 || is_one_of({U"sky", U"news", U"howe", U"atlas", U"cosmos", U"bias", U"andes"})) {
      return word_;
    }
    constexpr auto irregular = std::to_array<std::pair<Text, Text>>({{U"skis", U"ski"},
                                                                     {U"skies", U"sky"},
                                                                     {U"dying", U"die"},
                                                                     {U"lying", U"lie"},
                                                                     {U"tying", U"tie"},
                                                                     {U"idly", U"idl"},
                                                                     {U"gently", U"gentl"},
                                                                     {U"ugly", U"ugli"},
                                                                     {U"early", U"earli"},
                                                                     {U"only", U"onli"},
                                                                     {U"singly", U"singl"}});
    for (const auto& [word, its_stem] : irregular) {
      if (word_ == word) return std::u32string(its_stem);
    }
    mark_regions();
    remove_plural();
    if (!is_one_of(
            {U"inning", U"outing", U"canning", U"herring", U"earring", U"proceed", U"exceed", U"succeed"})) {
      remove_participle();
      if (word_.size() > 2 && !is_vowel(word_.size() - 2) && Text(U"yY").contains(word_.back()))
        word_.back() = 'i';
      remove_derivations();
      remove_last_letter();
    }
    std::ranges::replace(word_, U'Y', U'y');
    return std::move(word_);
  }

 private:
  using Text = std::u32string_view;
  struct Rule {
    Text suffix, replacement = {};
    Text after = {};  ///< if not empty, one of these letters must precede the suffix
  };

  bool is_one_of(std::initializer_list<Text> words) const { return std::ranges::count(words, word_) > 0; }
  bool is_vowel(std::size_t index) const { return Text(U"aeiouy").contains(word_[index]); }
  bool has_vowel_before(std::size_t end) const { return word_.find_first_of(U"aeiouy") < end; }

  bool is_short_syllable_before(std::size_t end) const {
    if (end < 2 || is_vowel(end - 1) || !is_vowel(end - 2)) return false;
    return end == 2 || (!is_vowel(end - 3) && !Text(U"wxY").contains(word_[end - 1]));
  }

  /// The length of the first of `suffixes` that ends the word, or 0.
  std::size_t ending(std::initializer_list<Text> suffixes) const {
    const auto* found = std::ranges::find_if(suffixes, [&](Text suffix) { return word_.ends_with(suffix); });
    return found == suffixes.end() ? 0 : found->size();
  }
  void cut(std::size_t letters) { word_.resize(word_.size() - letters); }

  /// Only the first rule whose suffix ends the word counts, and it applies only from `region` on.
  void apply(std::size_t region, std::initializer_list<Rule> rules) {
    const auto* rule =
        std::ranges::find_if(rules, [&](const Rule& each) { return word_.ends_with(each.suffix); });
    if (rule == rules.end()) return;
    const std::size_t start = word_.size() - rule->suffix.size();
    if (start >= region && (rule->after.empty() || rule->after.contains(word_[start - 1]))) {
      word_.replace(start, Text::npos, rule->replacement);
    }
  }

  void mark_regions() {
    if (word_[0] == '\'') word_.erase(0, 1);
    for (std::size_t index = 0; index < word_.size(); ++index) {
      if (word_[index] == 'y' && (index == 0 || is_vowel(index - 1))) word_[index] = 'Y';  // a consonant
    }
    const auto after_syllable = [&](std::size_t from) {
      for (std::size_t index = from + 1; index < word_.size(); ++index) {
        if (is_vowel(index - 1) && !is_vowel(index)) return index + 1;
      }
      return word_.size();
    };
    first_region_ = after_syllable(0);
    for (const Text prefix : {U"gener", U"commun", U"arsen"}) {
      if (word_.starts_with(prefix)) first_region_ = prefix.size();
    }
    second_region_ = after_syllable(first_region_);
  }

  void remove_plural() {
    cut(ending({U"'s'", U"'s", U"'"}));
    if (word_.ends_with(U"sses")) {
      cut(2);
    } else if (ending({U"ied", U"ies"}) > 0) {
      cut(word_.size() > 4 ? 2 : 1);
    } else if (word_.size() > 2 && ending({U"us", U"ss", U"s"}) == 1 && has_vowel_before(word_.size() - 2)) {
      cut(1);
    }
  }

  void remove_participle() {
    if (ending({U"eed", U"eedly"}) > 0) return apply(first_region_, {{U"eed", U"ee"}, {U"eedly", U"ee"}});
    const std::size_t length = ending({U"ed", U"edly", U"ing", U"ingly"});
    if (length == 0 || !has_vowel_before(word_.size() - length)) return;
    cut(length);
    if (ending({U"bb", U"dd", U"ff", U"gg", U"mm", U"nn", U"pp", U"rr", U"tt"}) > 0) {
      cut(1);
    } else if (ending({U"at", U"bl", U"iz"}) > 0 ||
               (word_.size() == first_region_ && is_short_syllable_before(word_.size()))) {
      word_ += 'e';
    }
  }

  void remove_derivations() {
    // clang-format off
    apply(first_region_, {
        {U"ational", U"ate"}, {U"tional", U"tion"}, {U"enci", U"ence"}, {U"anci", U"ance"}, {U"abli", U"able"},
        {U"entli", U"ent"}, {U"izer", U"ize"}, {U"ization", U"ize"}, {U"ation", U"ate"}, {U"ator", U"ate"},
        {U"alism", U"al"}, {U"aliti", U"al"}, {U"alli", U"al"}, {U"fulness", U"ful"}, {U"ousli", U"ous"},
        {U"ousness", U"ous"}, {U"iveness", U"ive"}, {U"iviti", U"ive"}, {U"biliti", U"ble"}, {U"bli", U"ble"},
        {U"ogi", U"og", U"l"}, {U"fulli", U"ful"}, {U"lessli", U"less"}, {U"li", U"", U"cdeghkmnrt"}});
    apply(word_.ends_with(U"ative") ? second_region_ : first_region_, {
        {U"ational", U"ate"}, {U"tional", U"tion"}, {U"alize", U"al"}, {U"icate", U"ic"}, {U"iciti", U"ic"},
        {U"ical", U"ic"}, {U"ful"}, {U"ness"}, {U"ative"}});
    apply(second_region_, {
        {U"al"}, {U"ance"}, {U"ence"}, {U"er"}, {U"ic"}, {U"able"}, {U"ible"}, {U"ant"}, {U"ement"}, {U"ment"},
        {U"ent"}, {U"ism"}, {U"ate"}, {U"iti"}, {U"ous"}, {U"ive"}, {U"ize"}, {U"ion", U"", U"st"}});
    // clang-format on
  }

  void remove_last_letter() {
    const bool needs_e = word_.ends_with('e') && is_short_syllable_before(word_.size() - 1);
    apply(needs_e || word_.ends_with('l') ? second_region_ : first_region_, {{U"e"}, {U"l", U"", U"l"}});
  }

  std::u32string word_;
  std::size_t first_region_ = 0, second_region_ = 0;  // where R1 and R2 start
};

class IndonesianStemmer {
 public:
  explicit IndonesianStemmer(std::string_view word)
      : word_(word), syllables_(std::ranges::count_if(word, is_vowel)) {}

  std::string stem() && {
    remove_ending({"kah", "lah", "pun"});
    remove_ending({"nya", "ku", "mu"});
    if (!remove_first_prefix()) {
      remove_second_prefix();
      remove_suffix();
    } else if (remove_suffix() && !letter_restored_) {
      remove_second_prefix();
    }
    return std::move(word_);
  }

 private:
  /// The kind of prefix that was removed, which rules out some suffixes.
  enum class Prefix { none, di_meng_ter, per, ke_peng, ber };

  static bool is_vowel(char letter) { return std::string_view("aeiou").contains(letter); }
  bool vowel_at(std::size_t index) const { return index < word_.size() && is_vowel(word_[index]); }
  bool can_shorten() const { return syllables_ > 2; }

  bool remove_ending(std::initializer_list<std::string_view> endings) {
    const auto* found = std::ranges::find_if(endings, [&](auto ending) { return word_.ends_with(ending); });
    if (!can_shorten() || found == endings.end()) return false;
    word_.resize(word_.size() - found->size());
    --syllables_;
    return true;
  }

  bool replace_prefix(std::string_view prefix, Prefix kind, std::string_view restored = "") {
    if (!can_shorten() || !word_.starts_with(prefix)) return false;
    word_.replace(0, prefix.size(), restored);
    prefix_ = kind;
    letter_restored_ = !restored.empty();
    --syllables_;
    return true;
  }

  /// me- or pe- with a nasal, which may have replaced the stem's first letter.
  bool remove_nasal_prefix(const std::string& start, Prefix kind) {
    return (vowel_at(4) && replace_prefix(start + "ny", kind, "s")) || replace_prefix(start + "ng", kind) ||
           replace_prefix(start + "n", kind) || replace_prefix(start + "m", kind, vowel_at(3) ? "p" : "");
  }

  bool remove_first_prefix() {
    using enum Prefix;
    return remove_nasal_prefix("me", di_meng_ter) || remove_nasal_prefix("pe", ke_peng) ||
           replace_prefix("me", di_meng_ter) || replace_prefix("di", di_meng_ter) ||
           replace_prefix("ter", di_meng_ter) || replace_prefix("ke", ke_peng);
  }

  bool remove_second_prefix() {
    using enum Prefix;
    const bool like_bekerja = word_.size() > 4 && word_.starts_with("be") && !vowel_at(2) &&
                              unicode::decode(word_).substr(3, 2) == U"er";
    return replace_prefix("belajar", ber, "ajar") || replace_prefix("pelajar", prefix_, "ajar") ||
           replace_prefix("ber", ber) || (like_bekerja && replace_prefix("be", ber)) ||
           replace_prefix("per", per) || replace_prefix("pe", per);
  }

  bool remove_suffix() {
    using enum Prefix;
    return (prefix_ != ke_peng && prefix_ != per && remove_ending({"kan"})) ||
           (prefix_ != di_meng_ter && remove_ending({"an"})) ||
           (prefix_ != ke_peng && prefix_ != ber && !word_.ends_with("si") && remove_ending({"i"}));
  }

  std::string word_;
  std::ptrdiff_t syllables_;
  Prefix prefix_ = Prefix::none;
  bool letter_restored_ = false;  ///< then the stem has begun: `pemerintah` gives `perintah`, with no per-
};

}  // namespace detail

VTX_INLINE std::string stem_english(std::string_view word) {
  return unicode::encode(detail::EnglishStemmer(unicode::decode(word)).stem());
}

VTX_INLINE std::string stem_indonesian(std::string_view word) {
  return detail::IndonesianStemmer(word).stem();
}

}  // namespace vtx
