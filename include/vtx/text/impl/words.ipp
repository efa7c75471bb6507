#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <boost/regex.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/unicode.hpp>
#include <vtx/text/words.hpp>

namespace vtx {
namespace detail::ptb {

// The rules run on a text's shape: one byte a character, ASCII as it is and the rest by kind.
enum Shape : char { letter = 1, mark, digit, apostrophe, back_quote, hyphen, raised_digit, other };

VTX_INLINE char shape_of(char32_t code) {
  if (unicode::is_whitespace(code)) return ' ';
  if (code > ' ' && code < 0x7F) return static_cast<char>(code);
  if (code > 0xFFFF) return other;
  if (code == U'’') return apostrophe;
  if (code == U'‘' || code == U'‛') return back_quote;
  if (code == U'\u2010' || code == U'\u2011') return hyphen;
  if (std::u32string_view(U"⁰¹²³⁴⁵⁶⁷⁸⁹").contains(code)) return raised_digit;
  if (code == U'\u00AD' || (code < 0x2000 && unicode::is_mark(code))) return mark;
  if (unicode::is_digit(code)) return digit;
  return unicode::is_letter(code) ? letter : other;
}

/// Named parts of patterns; each may use those after it.
inline constexpr auto parts = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"{word}",
     R"([[:alpha:]\x01\x02][[:alnum:]\x01-\x03]*+(?:[.!?][[:alpha:]\x01\x02][[:alnum:]\x01-\x03]*+)*+)"},
    {"{compound}", R"({piece}(?:[-_\x06]{piece})*+)"},
    {"{piece}", R"((?:[dDoOlL]{quote}{alnum})?{alnum}++)"},
    {"{slashed}", R"([[:alnum:]]++(?:-[[:alpha:]]++){0,2})"},
    {"{path}", R"([^ "<>|()]+[^ "<>|.!?(){},-])"},
    {"{acronym}", R"([[:alpha:]](?:\.[[:alpha:]])+)"},
    {"{clitic}", R"({apostrophe}(?i:[msd]|re|ve|ll))"},
    {"{quote}", R"((?:{apostrophe}|[`\x05]))"},
    {"{apostrophe}", R"((?:['\x04]|&apos;))"},
    {"{letter}", R"([[:alpha:]\x01])"},
    {"{alnum}", R"([[:alnum:]\x01\x03])"},
    {"{digit}", R"([0-9\x03])"},
    // Abbreviations that often end a sentence. Those that are also words need their capital.
    {"{closing}",
     "(?:(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|ala|ariz|calif|colo|"
     "conn|"
     "ct|dak|fla|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wisc?|wyo|inc|cos?|corp|"
     "pp?t[ye]s?|ltd|plc|rt|bancorp|dept|bhd|assn|univ|intl|sys|tel|est|ext|sq|jr|sr|bros|ed\\.d|ph\\.d|blvd|"
     "rd|"
     "esq|etc|al|seq|bldg)|(?=[A-Z])(?i:az|ark|del|ill|la|mass|miss|ore|pa|tex|wash))"},
    {"{title}",
     "(?i:[a-z]|mrs?|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt|capt|"
     "ste?|"
     "ave|pres|lieut|hon|brig|co?mdr|pfc|spc|supts?|det|mt|ft|adj|adv|asst|assoc|ens|insp|mlle|mme|msgr|sfc|"
     "vs|"
     "alex|wm|jos|cie|cf|treas|ph|invt|elec|natl|m[ft]g)"},
});

VTX_INLINE boost::regex compile(std::string pattern) {
  for (const auto& [name, part] : parts) boost::replace_all(pattern, name, part);
  return boost::regex(pattern);
}

enum class Action { keep, drop, straighten, unescape, name_brackets };

/// The longest match wins, counting the context that follows the token; among equals, the first.
struct Rule {
  Rule(std::string_view token, std::string_view context = "", Action what = Action::keep)
      : pattern(compile(std::format("({})(?:{})", token, context))), action(what) {}

  boost::regex pattern;
  Action action;
};

VTX_INLINE const std::vector<Rule>& rules() {
  using enum Action;
  static const std::vector<Rule> all{
      {"(?i:can)", "(?i:not)"},
      {"(?i:gon|wan)", "(?i:na)"},
      {"(?i:got)", "(?i:ta)"},
      {"(?i:lem|gim)", "(?i:me)"},
      {"'[tT]", "(?i:is|was)"},
      {R"(</?[[:alpha:]][\w:.-]*+(?: ++[[:alpha:]][\w:.-]*+(?: *= *(?:'[^']*'|"[^"]*"))?)*+ */? *>)"},
      {"(?i:&(?:amp|lt|gt);)", "", unescape},
      {"&#[0-9]++;"},
      {"(?i:&(?:quot|apos|nbsp|mdash|ndash);)", "", drop},
      {"{word}", "{clitic}"},
      {"[[:alpha:]]*[A-MO-Za-mo-z]", "(?i:n{quote}t)"},
      {"{word}"},
      {"(?i:{apostrophe}(?:n{apostrophe}?|em|[2-9]0s|till?|cause)|[ldj]{apostrophe})"},
      {"(?i:(?:dunkin|somethin|ol){apostrophe}|cont'd\\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|o{"
       "quote}o)"},
      {"[A-HJ-XZn]{quote}{letter}{2,}"},
      {"{letter}+[aeiouyAEIOUY]{quote}[aeiouA-Z]{letter}*"},
      {"[yY]{apostrophe}", "{letter}"},
      {"(?i:https?)://{path}"},
      {R"((?:www\.(?:[^ "<>|.!?(){},]++\.)+[[:alpha:]]{2,4}|(?:[^ "`'<>|!?(){}$,-_]++\.)+(?:com|net|org|edu))(?:/{path})?)"},
      {R"(<?[[:alnum:]][^ "<>|(){}@]*+@(?:[^ "<>|(){}.]++\.)*[^ "<>|(){}.]++>?)"},
      {R"(@[[:alpha:]_]\w*+|#[[:alpha:]\x01\x02]++)"},
      {"{clitic}", "[^[:alpha:]]?", straighten},
      {"(?i:n{quote}t)", "[^[:alpha:]]?", straighten},
      {"{digit}{1,2}[-/]{digit}{1,2}[-/]{digit}{2,4}"},
      {"[-+]?(?:{digit}*+(?:[.:,]{digit}++)++|{digit}++)|\\x07++"},
      {"(?:{digit}{1,4}[- ])?{digit}{1,4}/{digit}{1,4}"},
      {"(?i:-[lr][rsc]b-|(?:anti|pro)-|c\\+\\+|[cf]#)"},
      {"{slashed}(?:\\\\?/{slashed}){1,2}"},
      {"[A-Z]*+\\$"},
      {"[[:alpha:]]",
       R"(\. +(?=[A-Z])(?i:an?|about|according|additionally|after|as|at|but|earlier|he|here?|however|)"
       R"(if|in|it|last|many|more|mr\.|ms\.|now|once|one|other|our|she|since|so|some|such|that|the|)"
       R"(their|then|there|these|they|this|we|when|while|what|yet|you) )"},
      {"{closing}\\.", ".{0,2}"},
      {"(?:{acronym}|{title})\\."},
      {"(?i:ca|figs?|prop|nos?|art|pp|op)\\.", " ?{digit}"},
      {"{apostrophe}[0-9]{2}", " "},
      {"{word}\\.", "[,;:]"},
      {"{compound}\\.", "[,;:]"},
      {R"((?:\([0-9]{2,3}\) ?|\+{0,2}(?:[0-9]{2,4}[- ])?[0-9]{2,4}[- ])[0-9]{3,4}[- ]?[0-9]{3,5})", "",
       name_brackets},
      {R"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])", "[^[:alnum:]]", name_brackets},
      {R"([-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\))", "", name_brackets},
      {R"({alnum}++(?:\.{alnum}++)*\.(?i:c|cpp|docx?|exe|gif|gz|h|html?|jpe?g|mov|mp3|pdf|php|png|ppt|py|txt|wav|x|xml|zip))",
       "[ .?!,]"},
      {R"([[:alnum:]][[:alnum:].,]*+(?:-(?:{acronym}\.|[[:alnum:]]++))++)"},
      {"{compound}"},
      {"[A-Z]++(?:(?:&amp;|[+&])[A-Z]++)++", "", unescape},
      {R"([?!]{2,}|-{5,}|\*++|@++|#++|_++|<<|>>)"},
      {"'", "[[:alpha:]][^ ]", drop},
      {R"(''|\.{3,5}|\.(?: \.){2,4}|-++|["'`.?!,:;\x04-\x06])", "", drop},
  };
  return all;
}

/// The token for a character that no rule matches; empty if it vanishes.
VTX_INLINE std::string lone_character(char32_t code) {
  static constexpr auto renamed = std::to_array<std::pair<char32_t, std::string_view>>({{U'(', "-lrb-"},
                                                                                        {U')', "-rrb-"},
                                                                                        {U'[', "-lsb-"},
                                                                                        {U']', "-rsb-"},
                                                                                        {U'{', "-lcb-"},
                                                                                        {U'}', "-rcb-"},
                                                                                        {U'£', "#"},
                                                                                        {U'€', "$"},
                                                                                        {U'¤', "$"},
                                                                                        {U'¢', "cents"},
                                                                                        {U'¼', "1/4"},
                                                                                        {U'½', "1/2"},
                                                                                        {U'¾', "3/4"},
                                                                                        {U'⅓', "1/3"},
                                                                                        {U'⅔', "2/3"}});
  for (const auto& [character, name] : renamed) {
    if (character == code) return std::string(name);
  }
  const bool filtered = std::u32string_view(U"“”«»‹›‒–—―…").contains(code);
  const bool unknown = code > 0xFFFF || (code >= U'₠' && code < 0x2100) || (code > U'。' && code < 0x3030);
  const bool visible = unicode::is_punctuation(code) || unicode::is_symbol(code) || unicode::is_number(code);
  return visible && !filtered && !unknown && code != U'\uFFFD' ? unicode::encode({&code, 1}) : "";
}

VTX_INLINE std::string spell(std::u32string_view characters, Action action) {
  if (action == Action::drop) return "";
  std::string token = unicode::lowercase(unicode::encode(characters));
  const auto replace = [&](std::initializer_list<std::pair<std::string_view, std::string_view>> changes) {
    for (const auto& [from, to] : changes) boost::replace_all(token, from, to);
  };
  replace({{"\u00AD", ""}, {" ", "\u00A0"}});
  if (action == Action::straighten) replace({{"’", "'"}, {"&apos;", "'"}, {"‘", "`"}});
  if (action == Action::unescape) replace({{"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}});
  if (action == Action::name_brackets) replace({{"(", "-lrb-"}, {")", "-rrb-"}});
  return token;
}

/// Nearly all text is plain words, commas and full stops, which need no rules. Takes one such run from the
/// start of `rest` and returns its length, or 0.
VTX_INLINE std::size_t take_plain(std::string_view rest, Words& words) {
  const auto is_letter = [](char code) {
    return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
  };
  const std::size_t length = std::ranges::find_if_not(rest, is_letter) - rest.begin();
  const std::string_view after = rest.substr(length);
  if (!after.starts_with(' ') && !after.starts_with(", ") && after != ". ") return 0;
  if (length == 0) return 1;
  std::string word = unicode::lowercase(rest.substr(0, length));
  constexpr std::array<std::string_view, 6> two_words{"cannot", "gonna", "wanna", "gotta", "lemme", "gimme"};
  if (std::ranges::find(two_words, word) != two_words.end()) return 0;
  if (after[0] == '.') {
    static const boost::regex abbreviation = compile("{closing}|{title}");
    if (boost::regex_match(rest.begin(), rest.begin() + length, abbreviation)) return 0;
  }
  words.push_back(std::move(word));
  return length + 1;
}

VTX_INLINE std::size_t take_by_rule(std::string_view rest, std::u32string_view characters, Words& words) {
  constexpr std::size_t max_token_length = 500;  // keeps the time linear in the text's length
  rest = rest.substr(0, max_token_length);
  std::ptrdiff_t longest = 0;
  std::size_t length = 1;
  Action action = Action::keep;
  boost::cmatch match;
  for (const Rule& rule : rules()) {
    if (boost::regex_search(rest.data(), rest.data() + rest.size(), match, rule.pattern,
                            boost::match_continuous) &&
        match.length() > longest) {
      longest = match.length();
      length = match.length(1);
      action = rule.action;
    }
  }
  std::string token =
      longest == 0 ? lone_character(characters[0]) : spell(characters.substr(0, length), action);
  if (!token.empty()) words.push_back(std::move(token));
  return length;
}

}  // namespace detail::ptb

VTX_INLINE Words whitespace_words(std::string_view text) {
  const auto words = unicode::split_at_whitespace(text);
  return {words.begin(), words.end()};
}

VTX_INLINE Words ptb_words(std::string_view text) {
  const std::u32string characters = unicode::decode(text);
  std::string shape(characters.size() + 1, ' ');
  std::ranges::transform(characters, shape.begin(), detail::ptb::shape_of);
  Words words;
  words.reserve(std::ranges::count(shape, ' '));
  for (std::size_t position = 0; position < characters.size();) {
    const auto rest = std::string_view(shape).substr(position);
    const std::size_t plain = detail::ptb::take_plain(rest, words);
    position +=
        plain > 0 ? plain
                  : detail::ptb::take_by_rule(rest, std::u32string_view(characters).substr(position), words);
  }
  return words;
}

VTX_INLINE WordSplitter word_splitter(std::string_view name) {
  for (const WordSplitter& splitter : {ptb_splitter, whitespace_splitter}) {
    if (splitter.name == name) return splitter;
  }
  throw UsageError("the tokeniser must be ptb or whitespace, not \"{}\"", name);
}

}  // namespace vtx
