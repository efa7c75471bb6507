#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include <boost/hash2/fnv1a.hpp>

#include <vtx/core/error.hpp>
#include <vtx/core/random.hpp>
#include <vtx/text/tagger.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

/// Hashes of what the tagger sees of a word. All are 0 beyond the sentence's ends.
struct WordTraits {
  std::uint64_t word = 0, shape = 0, length = 0;
  std::array<std::uint64_t, 4> prefix{}, suffix{};
};

VTX_INLINE WordTraits word_traits(std::string_view word) {
  const auto hash = [](std::u32string_view letters) {
    boost::hash2::fnv1a_64 hasher;
    hasher.update(letters.data(), letters.size() * sizeof(char32_t));
    return hasher.result();
  };
  std::u32string shape;  // "Ke-20" gives "Aa-0"
  for (std::size_t at = 0; at < word.size();) {
    const char32_t letter = unicode::next(word, at);
    const std::string_view category = unicode::category(letter);
    char32_t kind = letter;
    if (category[0] == 'L' || category[0] == 'M') kind = category == "Lu" ? U'A' : U'a';
    if (category[0] == 'N') kind = U'0';
    if (!shape.ends_with(kind)) shape += kind;
  }
  const std::u32string lower = unicode::decode(unicode::lowercase(word));
  const std::u32string_view letters = lower;
  WordTraits traits{hash(letters), hash(shape), std::min<std::size_t>(letters.size(), 10)};
  for (std::size_t n = 1; n <= traits.prefix.size(); ++n) {
    traits.prefix[n - 1] = hash(letters.substr(0, n));
    traits.suffix[n - 1] = hash(letters.substr(letters.size() - std::min(n, letters.size())));
  }
  return traits;
}

inline constexpr std::size_t tagger_features_per_word = 25;

/// [words, features a word]. Any change here needs a new `tagger_format_version`.
VTX_INLINE std::vector<std::uint64_t> tagger_features(const Words& words) {
  std::vector<WordTraits> traits(words.size() + 4);
  std::ranges::transform(words, traits.begin() + 2, word_traits);
  std::vector<std::uint64_t> features;
  features.reserve(words.size() * tagger_features_per_word);
  for (std::size_t at = 2; at < words.size() + 2; ++at) {
    const WordTraits &before = traits[at - 1], &now = traits[at], &after = traits[at + 1];
    const std::array<std::array<std::uint64_t, 2>, tagger_features_per_word> pairs{
        {{now.word},
         {now.word, now.shape},
         {now.shape},
         {now.length},
         {now.prefix[0]},
         {now.prefix[1]},
         {now.prefix[2]},
         {now.prefix[3]},
         {now.suffix[0]},
         {now.suffix[1]},
         {now.suffix[2]},
         {now.suffix[3]},
         {now.prefix[1], now.suffix[1]},
         {now.prefix[1], now.shape},
         {before.word},
         {after.word},
         {traits[at - 2].word},
         {traits[at + 2].word},
         {before.shape, now.shape},
         {now.shape, after.shape},
         {before.shape, after.shape},
         {before.word, now.word},
         {now.word, after.word},
         {before.prefix[1]},
         {after.prefix[1]}}};
    for (std::uint64_t kind = 0; const auto [first, second] : pairs) {
      features.push_back(Random{kind++, first, second}.next() >> 11U);  // JSON tools keep only 53 bits
    }
  }
  return features;
}

}  // namespace detail

VTX_INLINE std::vector<float> Tagger::tag_scores(std::span<const std::uint32_t> rows) const {
  const std::size_t tags = tags_.size();
  std::vector<float> scores(rows.size() / detail::tagger_features_per_word * tags);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    float* word = &scores[at / detail::tagger_features_per_word * tags];
    for (std::size_t tag = 0; tag < tags; ++tag) word[tag] += weights_[rows[at] * tags + tag];
  }
  return scores;
}

VTX_INLINE std::vector<std::size_t> Tagger::best_path(std::vector<float> scores) const {
  const std::size_t tags = tags_.size();
  std::vector<float> best(tags);
  for (std::size_t word = tags; word < scores.size(); word += tags) {
    std::ranges::fill(best, std::numeric_limits<float>::lowest());
    for (std::size_t from = 0; from < tags; ++from) {
      const float so_far = scores[word - tags + from];
      for (std::size_t to = 0; to < tags; ++to)
        best[to] = std::max(best[to], so_far + weights_[from * tags + to]);
    }
    for (std::size_t to = 0; to < tags; ++to) scores[word + to] += best[to];
  }
  // Going back, only the chosen tag's predecessor is needed, so the loop above keeps no pointers.
  std::vector<std::size_t> path(scores.size() / tags);
  for (std::size_t word = path.size(); word-- > 0;) {
    const std::size_t link = word + 1 < path.size() ? path[word + 1] : tags;
    for (std::size_t from = 0; from < tags; ++from) {
      best[from] = scores[word * tags + from] + (link < tags ? weights_[from * tags + link] : 0);
    }
    path[word] = std::ranges::max_element(best) - best.begin();
  }
  return path;
}

VTX_INLINE Tagger Tagger::train(std::span<const TaggedSentence> sentences, const TaggerOptions& options) {
  constexpr std::size_t per_word = detail::tagger_features_per_word;
  std::set<std::string> names;
  for (const auto& [words, given] : sentences) {
    if (words.size() != given.size()) throw Error("{} words have {} tags", words.size(), given.size());
    names.insert(given.begin(), given.end());
  }
  const std::size_t tags = names.size();
  if (tags == 0 || tags > max_tagger_tags) {
    throw Error("a tagger needs 1 to {} different tags, but the sentences have {}", max_tagger_tags, tags);
  }
  Tagger tagger;
  tagger.tags_.assign(names.begin(), names.end());

  struct Example {
    std::vector<std::uint32_t> rows;
    std::vector<std::size_t> path;
  };
  std::vector<Example> examples;
  for (const auto& [words, given] : sentences) {
    Example& example = examples.emplace_back();
    for (const std::uint64_t feature : detail::tagger_features(words)) {
      example.rows.push_back(tagger.rows_.emplace(feature, tags + 1 + tagger.rows_.size()).first->second);
    }
    for (const std::string& name : given)
      example.path.push_back(std::distance(names.begin(), names.find(name)));
  }
  tagger.weights_.resize((tags + 1 + tagger.rows_.size()) * tags);

  // The mean over all steps is the last weight minus the sum of step * change / steps.
  std::vector<double> dated_changes(tagger.weights_.size());
  double step = 0;
  const auto change = [&](std::size_t row, std::size_t tag, float amount) {
    tagger.weights_[row * tags + tag] += amount;
    dated_changes[row * tags + tag] += step * amount;
  };
  Random random{options.seed};
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    random.shuffle(examples);
    for (const auto& [rows, right] : examples) {
      std::vector<float> scores = tagger.tag_scores(rows);
      for (std::size_t word = 0; word < right.size(); ++word)
        scores[word * tags + right[word]] -= options.margin;
      const std::vector<std::size_t> found = tagger.best_path(std::move(scores));
      for (std::size_t word = 0; word < right.size(); ++word) {
        if (word > 0) {
          change(right[word - 1], right[word], 1);
          change(found[word - 1], found[word], -1);
        }
        if (found[word] == right[word]) continue;
        for (const std::uint32_t row : std::span(rows).subspan(word * per_word, per_word)) {
          change(row, right[word], 1);
          change(row, found[word], -1);
        }
      }
      ++step;
    }
  }
  for (std::size_t at = 0; at < dated_changes.size(); ++at) {
    tagger.weights_[at] -= static_cast<float>(dated_changes[at] / std::max(step, 1.0));
  }
  return tagger;
}

VTX_INLINE std::vector<std::string> Tagger::tag(const Words& words) const {
  std::vector<std::uint32_t> rows;
  rows.reserve(words.size() * detail::tagger_features_per_word);
  for (const std::uint64_t feature : detail::tagger_features(words)) {
    const auto found = rows_.find(feature);
    rows.push_back(found == rows_.end() ? tags_.size() : found->second);
  }
  std::vector<std::string> names;
  names.reserve(words.size());
  for (const std::size_t index : best_path(tag_scores(rows))) names.push_back(tags_[index]);
  return names;
}

VTX_INLINE double Tagger::accuracy(std::span<const TaggedSentence> sentences) const {
  double right = 0, total = 0;
  for (const auto& [words, given] : sentences) {
    const std::vector<std::string> found = tag(words);
    for (std::size_t at = 0; at < found.size(); ++at) right += found[at] == given.at(at) ? 1 : 0;
    total += static_cast<double>(found.size());
  }
  return right / total;
}

// Most weights are zero, so the file lists the others with their places.
VTX_INLINE void Tagger::save(const Path& path) const {
  JsonArray features(rows_.size(), nullptr), places, weights;
  for (const auto& [feature, row] : rows_) features[row - tags_.size() - 1] = feature;
  for (std::size_t place = 0; place < weights_.size(); ++place) {
    if (weights_[place] == 0) continue;
    places.emplace_back(place);
    weights.emplace_back(weights_[place]);
  }
  write_atomically(path, boost::json::serialize(JsonObject{{"tagger_format_version", tagger_format_version},
                                                           {"tags", to_json(tags_)},
                                                           {"features", std::move(features)},
                                                           {"places", std::move(places)},
                                                           {"weights", std::move(weights)}}));
}

VTX_INLINE Tagger Tagger::load(const Path& path) {
  const Json json = read_json(path);
  try {
    if (const int found = member<int>(json, "tagger_format_version"); found != tagger_format_version) {
      throw Error("its format is {}, not {}", found, tagger_format_version);
    }
    Tagger tagger;
    tagger.tags_ = member<std::vector<std::string>>(json, "tags");
    const std::size_t tags = tagger.tags_.size();
    if (tags == 0 || tags > max_tagger_tags) throw Error("it has {} tags", tags);
    for (const auto feature : member<std::vector<std::uint64_t>>(json, "features")) {
      tagger.rows_.emplace(feature, tags + 1 + tagger.rows_.size());
    }
    tagger.weights_.resize((tags + 1 + tagger.rows_.size()) * tags);
    const auto places = member<std::vector<std::size_t>>(json, "places");
    const auto weights = member<std::vector<float>>(json, "weights");
    if (places.size() != weights.size())
      throw Error("it has {} places for {} weights", places.size(), weights.size());
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (places[at] >= tagger.weights_.size()) throw Error("a weight belongs to no feature");
      tagger.weights_[places[at]] = weights[at];
    }
    return tagger;
  } catch (const Error& failure) {
    throw Error("{} is not a usable tagger: {}; train it again", path.string(), failure.what());
  }
}

}  // namespace vtx
