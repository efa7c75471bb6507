#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/word_vectors.hpp>

namespace vtx {
namespace detail {

/// The vectors kept from a file.
struct KeptVectors {
  std::optional<boost::unordered_flat_set<std::string_view>> wanted;  ///< Absent: every word.
  std::size_t width = 0;
  std::vector<std::string> words;
  std::vector<float> values;

  bool wants(std::string_view word) const { return !wanted || wanted->contains(word); }

  void set_width(std::int64_t numbers) {
    if (numbers < 1 || std::cmp_greater(numbers, max_word_vector_width)) {
      throw Error("expected vectors of 1 to {} numbers, found {}", max_word_vector_width, numbers);
    }
    width = numbers;
  }

  /// Zeros to fill in, valid until the next call.
  std::span<float> add(std::string_view word) {
    words.emplace_back(word);
    values.resize(values.size() + width);
    return std::span(values).last(width);
  }
};

/// Takes little-endian values from the front of a binary file.
struct VectorFileCursor {
  std::string_view rest;

  std::string_view take(std::size_t bytes) {
    if (bytes > rest.size()) throw Error("the file ends early; download or export it again");
    return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
  }
  std::string_view take_until(char end) {
    const std::string_view text = take(rest.find(end));
    take(1);
    return text;
  }
  template <class T>
  T take_value() {
    T value{};
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
};

VTX_INLINE void add_stored_vector(std::string_view bytes, std::span<float> sum) {
  VectorFileCursor cursor{bytes};
  for (float& value : sum) value += cursor.take_value<float>();
}

/// Removes the last field of `line` if it is a number.
template <class Number>
std::optional<Number> take_last_vector_number(std::string_view& line) {
  const std::size_t start = line.find_last_of(" \t") + 1;
  const char *first = line.data() + start, *last = line.data() + line.size();
  Number value{};
  const auto [stop, failure] = std::from_chars(first, last, value);
  if (failure != std::errc() || stop != last) return std::nullopt;
  line = line.substr(0, start);
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  return value;
}

/// Only ASCII is trimmed, since a no-break space is a word in some files.
VTX_INLINE std::string_view take_vector_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// How many numbers follow the word.
VTX_INLINE std::int64_t count_vector_numbers(std::string_view line) {
  std::int64_t count = 0;
  while (line.find_first_of(" \t") != std::string_view::npos && take_last_vector_number<double>(line))
    ++count;
  return count;
}

/// Numbers are read from the right, because some of GloVe's words hold spaces. Returns the lines' count.
VTX_INLINE std::int64_t read_text_vectors(std::string_view text, int first_line, KeptVectors& kept) {
  std::int64_t count = 0;
  for (int number = first_line; !text.empty(); ++number) {
    const std::string_view line = take_vector_line(text);
    if (line.empty()) continue;
    ++count;
    // The last line is always checked: that is where a dropped download shows.
    if (!text.empty() && !kept.wants(line.substr(0, line.find_first_of(" \t")))) continue;
    if (const std::int64_t found = count_vector_numbers(line); std::cmp_not_equal(found, kept.width)) {
      throw Error("line {} should have a word and {} numbers, but has {}", number, kept.width, found);
    }
    std::string_view word = line;
    std::vector<float> values(kept.width);
    for (float& value : values | std::views::reverse) value = *take_last_vector_number<double>(word);
    if (kept.wants(word)) std::ranges::copy(values, kept.add(word).begin());
  }
  return count;
}

VTX_INLINE void read_word2vec_binary(VectorFileCursor file, std::int64_t count, KeptVectors& kept) {
  for (std::int64_t row = 0; row < count; ++row) {
    if (file.rest.starts_with('\n')) file.take(1);  // the original tool ends each vector so; gensim does not
    const std::string_view word = file.take_until(' '), bytes = file.take(kept.width * sizeof(float));
    if (kept.wants(word)) add_stored_vector(bytes, kept.add(word));
  }
  if (file.rest.size() > 1) throw Error("line 2 is not a word and {} numbers, as text or binary", kept.width);
}

/// The FNV-1a hashes of the character n-grams of `<word>`, other than a lone bracket. fastText sign-extends
/// each byte (Bojanowski et al. 2017, §3.2).
VTX_INLINE std::vector<std::uint32_t> fasttext_subword_hashes(std::string_view word, int shortest,
                                                              int longest) {
  const std::string text = std::format("<{}>", word);
  const auto starts_letter = [&](std::size_t at) {
    return (static_cast<unsigned char>(text[at]) >> 6U) != 2;
  };
  std::vector<std::uint32_t> hashes;
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (!starts_letter(start)) continue;
    std::uint32_t hash = 2166136261U;
    int letters = 0;
    for (std::size_t at = start; at < text.size() && letters < longest; ++at) {
      hash = (hash ^ static_cast<std::uint32_t>(static_cast<std::int8_t>(text[at]))) * 16777619U;
      if (!starts_letter(at + 1)) continue;
      const bool bracket = at == 0 || start + 1 == text.size();
      if (++letters >= shortest && !bracket) hashes.push_back(hash);
    }
  }
  return hashes;
}

inline constexpr std::string_view fasttext_magic = "\xBA\x16\x4F\x2F";

/// A word's vector is the mean of its own row of the input matrix, if it has one, and its subwords' rows.
VTX_INLINE void read_fasttext_model(VectorFileCursor file, KeptVectors& kept) {
  struct Header {
    std::int32_t magic, version, width, window, epochs, min_count, negatives, word_ngrams, loss, model;
    std::int32_t buckets, shortest, longest, update_rate;
    double sampling;
  };
  const auto header = file.take_value<Header>();
  if (header.version != 11 && header.version != 12) {
    throw Error("expected fastText format 11 or 12, found {}", header.version);
  }
  kept.set_width(header.width);
  const auto [entries, words, labels] = file.take_value<std::array<std::int32_t, 3>>();
  const auto [tokens, pruned] = file.take_value<std::array<std::int64_t, 2>>();
  std::vector<std::string_view> composed;
  boost::unordered_flat_map<std::string_view, std::size_t> own_rows;
  for (std::int32_t row = 0; row < entries; ++row) {
    const std::string_view word = file.take_until('\0');
    file.take(sizeof(std::int64_t) + 1);  // its count and kind
    if (row < words && kept.wants(word) && own_rows.emplace(word, row).second) composed.push_back(word);
  }
  if (pruned >= 0 || file.take_value<char>() != 0) {
    throw Error("quantised fastText models (.ftz) are not supported; use the .bin or .vec file");
  }
  const auto [rows, columns] = file.take_value<std::array<std::int64_t, 2>>();
  if (words < 0 || header.buckets < 0 || rows != std::int64_t{words} + header.buckets ||
      columns != header.width) {
    throw Error("the matrix is {} by {}, which contradicts the fastText header", rows, columns);
  }
  const std::size_t row_bytes = kept.width * sizeof(float);
  const std::string_view matrix = file.take(rows * row_bytes);

  const bool old_classifier = header.version == 11 && header.model == 3;
  if (kept.wanted) {
    composed.assign(kept.wanted->begin(), kept.wanted->end());
    std::ranges::sort(composed);
  }
  for (const std::string_view word : composed) {
    std::vector<std::size_t> parts;
    if (const auto own = own_rows.find(word); own != own_rows.end()) parts.push_back(own->second);
    if (header.buckets > 0 && !old_classifier && word != "</s>") {
      for (const std::uint32_t hash : fasttext_subword_hashes(word, header.shortest, header.longest)) {
        parts.push_back(std::size_t{hash} % header.buckets + words);
      }
    }
    if (parts.empty()) continue;
    const std::span<float> vector = kept.add(word);
    for (const std::size_t row : parts) add_stored_vector(matrix.substr(row * row_bytes), vector);
    for (float& value : vector) value /= static_cast<float>(parts.size());
  }
}

VTX_INLINE void read_any_vector_format(std::string_view bytes, KeptVectors& kept) {
  if (bytes.starts_with(fasttext_magic)) return read_fasttext_model({bytes}, kept);
  if (bytes.starts_with("\x1F\x8B") || bytes.starts_with("PK\3\4"))
    throw Error("it is compressed; unpack it first");
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

  std::string_view body = bytes, header = take_vector_line(body);
  if (header.contains('\r')) throw Error("line 1 holds a lone CR; expected text with LF or CRLF line ends");
  const std::int64_t first_width = count_vector_numbers(header);
  const auto width = take_last_vector_number<std::int64_t>(header);
  const auto count = take_last_vector_number<std::int64_t>(header);
  if (!width || !count || !header.empty()) {
    if (first_width == 0) throw Error("line 1 is neither `<words> <width>` nor a word and its numbers");
    kept.set_width(first_width);
    read_text_vectors(bytes, 1, kept);
    return;
  }
  kept.set_width(*width);
  std::string_view ahead = body;
  if (count_vector_numbers(take_vector_line(ahead)) != *width)
    return read_word2vec_binary({body}, *count, kept);
  if (const std::int64_t found = read_text_vectors(body, 2, kept); found != *count) {
    throw Error("line 1 announces {} words, but {} follow", *count, found);
  }
}

VTX_INLINE WordVectors read_kept_vectors(const Path& path, KeptVectors kept) {
  const MappedFile file(path);
  try {
    read_any_vector_format(file.bytes(), kept);
    auto matrix = xt::xtensor<float, 2>::from_shape({kept.words.size(), kept.width});
    std::ranges::copy(kept.values, matrix.data());
    return {std::move(kept.words), std::move(matrix)};
  } catch (const Error& failure) {
    throw Error("cannot read word vectors from {}: {}", path.string(), failure.what());
  }
}

}  // namespace detail

VTX_INLINE WordVectors::WordVectors(std::vector<std::string> words, xt::xtensor<float, 2> matrix)
    : words_(std::move(words)), matrix_(std::move(matrix)) {
  if (words_.size() != matrix_.shape(0)) {
    throw Error("{} words need as many vectors, not {}", words_.size(), matrix_.shape(0));
  }
  for (std::size_t row = 0; row < words_.size(); ++row) {
    rows_.emplace(words_[row], row);
    if (!std::ranges::all_of(find(words_[row]), [](float value) { return std::isfinite(value); })) {
      throw Error("the vector of \"{:.80}\" is not finite", words_[row]);
    }
  }
}

VTX_INLINE std::span<const float> WordVectors::find(std::string_view word) const {
  const auto found = rows_.find(word);
  if (found == rows_.end()) return {};
  return {matrix_.data() + found->second * width(), width()};
}

VTX_INLINE WordVectors read_word_vectors(const Path& path) { return detail::read_kept_vectors(path, {}); }

VTX_INLINE WordVectors read_word_vectors(const Path& path, std::span<const std::string> wanted) {
  detail::KeptVectors kept;
  kept.wanted.emplace(wanted.begin(), wanted.end());
  return detail::read_kept_vectors(path, std::move(kept));
}

}  // namespace vtx
