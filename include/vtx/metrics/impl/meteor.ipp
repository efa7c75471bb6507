#include <algorithm>
#include <bitset>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/metrics/meteor.hpp>
#include <vtx/metrics/meteor_normalizer.hpp>
#include <vtx/text/stemmers.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail::meteor {

/// The places of the statistics. The first four are sums of word weights.
enum Statistic {
  hypothesis_matched,
  hypothesis_total,
  reference_matched,
  reference_total,
  chunks,
  matches,
  count
};

VTX_INLINE MeteorLanguage english(const Path& folder) {
  try {
    const MeteorData data(folder.empty() ? default_meteor_folder() : folder);
    return {stem_english, data, data.describe()};
  } catch (const Error& failure) {
    throw MetricUnavailable("{}", failure.what());
  }
}

VTX_INLINE MeteorLanguage indonesian(const Path& override_file) {
  const std::string text = override_file.empty() ? "" : read_text(override_file);
  std::map<std::string, std::string, std::less<>> overrides;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    std::string line = unicode::lowercase(take_line(rest));
    std::ranges::replace_if(line, [](char code) { return code == ',' || code == ';' || code == '"'; }, ' ');
    const Words fields = whitespace_words(line);
    if (fields.empty()) continue;
    if (fields.size() != 2) {
      throw Error("{}:{}: expected a word and its stem, found \"{:.80}\"", override_file.string(), number,
                  line);
    }
    overrides[fields[0]] = fields[1];
  }
  const auto stem = [overrides = std::move(overrides)](std::string_view word) {
    if (const auto found = overrides.find(word); found != overrides.end()) return found->second;
    std::string whole;
    std::string previous;
    for (const auto letters : std::views::split(word, '-')) {
      const std::string_view part(letters.begin(), letters.end());
      const auto found = overrides.find(part);
      const std::string current = found == overrides.end() ? stem_indonesian(part) : found->second;
      if (current != std::exchange(previous, current)) whole += (whole.empty() ? "" : "-") + current;
    }
    return whole;
  };
  return {.stem = stem,
          .description = JsonObject{{"stem_overrides", text.empty() ? "none" : fingerprint(text)}}};
}

}  // namespace detail::meteor

/// An item's references, or its hypothesis. References repeat each other's words and phrases, so each
/// distinct one is looked up once, and later compared with the hypothesis once.
struct MeteorScorer::Side {
  struct Word {
    WordId spelling, stem;
    double weight;
    std::vector<std::uint32_t> synsets;
  };
  struct Occurrence {
    int phrase;
    WordSpan span;
  };
  struct Sentence {
    std::vector<int> words;
    std::vector<Occurrence> phrases;  ///< by start, then length
  };

  Side() = default;
  Side(std::span<const SplitCaption> captions, const MeteorLanguage& language, double delta) {
    const auto& data = language.data;
    boost::unordered_flat_map<WordId, int> word_index;
    for (const SplitCaption& caption : captions) {
      const Words spellings = data ? meteor_normalize(caption.joined, *data)
                                   : whitespace_words(unicode::lowercase(caption.joined));
      Sentence& sentence = sentences.emplace_back();
      sentence.words.reserve(spellings.size());
      for (const std::string& word : spellings) {
        const auto [found, is_new] = word_index.try_emplace(word_id(word), words.size());
        sentence.words.push_back(found->second);
        if (!is_new) continue;
        words.push_back({found->first, language.stem ? word_id(language.stem(word)) : found->first,
                         data && data->is_function_word(word) ? 1 - delta : delta,
                         data ? data->synsets(word) : std::vector<std::uint32_t>()});
      }
      if (data) find_phrases(spellings, *data, sentence);
    }
  }

  void find_phrases(const Words& spellings, const MeteorData& data, Sentence& sentence) {
    std::string text;
    for (int start = 0; start < std::ssize(spellings); ++start) {
      text.clear();
      for (WordSpan span{start}; span.end() <= std::ssize(spellings); ++span.length) {
        if (span.length > 1) text += ' ';
        text += spellings[span.end() - 1];
        const auto phrase = data.find_phrase(text);
        if (!phrase) break;
        sentence.phrases.push_back(
            {phrase_index.try_emplace(*phrase, phrase_index.size()).first->second, span});
      }
    }
  }

  std::vector<Word> words;
  boost::unordered_flat_map<MeteorData::Phrase, int> phrase_index;
  std::vector<Sentence> sentences;
};

/// Finds the candidate matches between a hypothesis and each of an item's references.
class MeteorScorer::Matcher {
 public:
  Matcher(const Side& references, const Side& hypothesis, const std::optional<MeteorData>& data)
      : hypothesis_(hypothesis.sentences[0]), distinct_words_(hypothesis.words.size()) {
    relations_.reserve(references.words.size() * distinct_words_);
    for (const Side::Word& reference_word : references.words) {
      for (const Side::Word& word : hypothesis.words) relations_.push_back(relation(reference_word, word));
    }
    if (data) {
      to_hypothesis_ = links(references, hypothesis, *data);
      to_references_ = links(hypothesis, references, *data);
    }
  }

  /// In METEOR's order, and with its duplicates, as both affect the search.
  std::vector<MeteorMatch> candidates(const Side::Sentence& reference) const {
    using enum MeteorMatcher;
    const auto related = [&](MeteorMatcher matcher, int reference_word, int word) {
      return relations_[reference_word * distinct_words_ + word][std::to_underlying(matcher)];
    };
    const bool identical =
        std::ranges::equal(reference.words, hypothesis_.words, std::bind_front(related, exact));
    std::vector<MeteorMatch> found;
    found.reserve(2 * reference.words.size());
    for (const MeteorMatcher matcher : {exact, stem, synonym}) {
      for (int j = 0; j < std::ssize(reference.words); ++j) {
        for (int i = 0; i < std::ssize(hypothesis_.words); ++i) {
          if (related(matcher, reference.words[j], hypothesis_.words[i]))
            found.push_back({{j}, {i}, matcher});
        }
      }
      if (identical) return found;
    }
    for_each_link(reference, hypothesis_, to_hypothesis_,
                  [&](WordSpan from, WordSpan to) { found.push_back({from, to, paraphrase}); });
    for_each_link(hypothesis_, reference, to_references_,
                  [&](WordSpan from, WordSpan to) { found.push_back({to, from, paraphrase}); });
    return found;
  }

 private:
  using Relation = std::bitset<3>;              ///< by MeteorMatcher
  using Links = std::vector<std::vector<int>>;  ///< for each phrase, its paraphrases on the other side

  static Relation relation(const Side::Word& first, const Side::Word& second) {
    if (first.spelling == second.spelling) return 0b001;
    bool synonyms = false;
    for (auto one = first.synsets.begin(), other = second.synsets.begin();
         !synonyms && one != first.synsets.end() && other != second.synsets.end();
         ++(*one < *other ? one : other)) {
      synonyms = *one == *other;
    }
    return (first.stem == second.stem ? 0b010U : 0U) | (synonyms ? 0b100U : 0U);
  }

  static Links links(const Side& from, const Side& to, const MeteorData& data) {
    // A common phrase has thousands of paraphrases, nearly all of which this filter turns away.
    std::bitset<1U << 14U> filter;
    for (const auto& [phrase, index] : to.phrase_index) filter[phrase % filter.size()] = true;
    Links result(from.phrase_index.size());
    for (const auto& [phrase, index] : from.phrase_index) {
      for (const MeteorData::Phrase other : data.paraphrases(phrase)) {
        if (!filter[other % filter.size()]) continue;
        if (const auto found = to.phrase_index.find(other); found != to.phrase_index.end()) {
          result[index].push_back(found->second);
        }
      }
    }
    return result;
  }

  template <class Use>
  static void for_each_link(const Side::Sentence& from, const Side::Sentence& to, const Links& links,
                            Use use) {
    for (const Side::Occurrence& source : from.phrases) {
      for (const int phrase : links[source.phrase]) {
        for (const Side::Occurrence& target : to.phrases) {
          if (target.phrase == phrase) use(source.span, target.span);
        }
      }
    }
  }

  const Side::Sentence& hypothesis_;
  std::size_t distinct_words_;
  std::vector<Relation> relations_;  ///< [distinct reference words, distinct hypothesis words]
  Links to_hypothesis_, to_references_;
};

VTX_INLINE double MeteorParameters::score(std::span<const double> sums) const {
  using enum detail::meteor::Statistic;
  if (sums[matches] == 0) return 0;
  const double precision = sums[hypothesis_matched] / sums[hypothesis_total];
  const double recall = sums[reference_matched] / sums[reference_total];
  return precision * recall / (alpha * precision + (1 - alpha) * recall) *
         (1 - gamma * std::pow(sums[chunks] / sums[matches], beta));
}

VTX_INLINE MeteorScorer::MeteorScorer(const CaptionReferences& references, MeteorLanguage language,
                                      const MeteorParameters& parameters)
    : language_(std::move(language)), parameters_(parameters) {
  std::vector<Side> items(references.size());
  parallel_for(items.size(),
               [&](std::size_t item) { items[item] = Side(references[item], language_, parameters.delta); });
  items_ = std::make_shared<const std::vector<Side>>(std::move(items));
}

VTX_INLINE std::vector<double> MeteorScorer::statistics(std::size_t item,
                                                        const SplitCaption& hypothesis) const {
  using enum detail::meteor::Statistic;
  const Side& references = (*items_)[item];
  const Side own({&hypothesis, 1}, language_, parameters_.delta);
  const Side::Sentence& sentence = own.sentences[0];
  const Matcher matcher(references, own, language_.data);
  const auto weight = [](const Side& side, const Side::Sentence& words, WordSpan span) {
    double sum = 0;
    for (int index = span.start; index < span.end(); ++index) sum += side.words[words.words[index]].weight;
    return sum;
  };

  std::array<double, count> best{};
  double best_score = -1;
  const auto length = static_cast<int>(sentence.words.size());
  for (const Side::Sentence& reference : references.sentences) {
    const auto reference_length = static_cast<int>(reference.words.size());
    const MeteorAlignment alignment =
        meteor_align(matcher.candidates(reference), reference_length, length, parameters_.inexact_gain);
    std::array<double, count> values{};
    values[hypothesis_total] = weight(own, sentence, {0, length});
    values[reference_total] = weight(references, reference, {0, reference_length});
    for (const MeteorMatch& match : alignment.matches) {
      const double strength = parameters_.matcher_weights[std::to_underlying(match.matcher)];
      values[hypothesis_matched] += strength * weight(own, sentence, match.hypothesis);
      values[reference_matched] += strength * weight(references, reference, match.reference);
      values[matches] += (match.hypothesis.length + match.reference.length) / 2.0;
    }
    const bool is_one_piece = alignment.chunks == 1 && 2 * values[matches] == length + reference_length;
    values[chunks] = is_one_piece ? 0 : alignment.chunks;
    if (const double score = parameters_.score(values); score > best_score) {
      best_score = score;
      best = values;
    }
  }
  return {best.begin(), best.end()};
}

VTX_INLINE MeteorEn::MeteorEn(const CaptionReferences& references, const CaptionMetricOptions& options)
    : MeteorScorer(references, detail::meteor::english(options.meteor_data), parameters) {}

VTX_INLINE MeteorId::MeteorId(const CaptionReferences& references, const CaptionMetricOptions& options)
    : MeteorScorer(references, detail::meteor::indonesian(options.stem_overrides), {}) {}

}  // namespace vtx
