#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/text/conllu.hpp>

namespace vtx {

inline constexpr int tagger_format_version = 1;
inline constexpr std::size_t max_tagger_tags = 256;

struct TaggerOptions {
  int epochs = 20;
  float margin = 100;  ///< By how much the right tag must beat the others in training.
  std::uint64_t seed = 0;
};

/// A part-of-speech tagger for any language that spaces its words: an averaged structured perceptron
/// (Collins 2002) over words, affixes and shapes, decoded by Viterbi.
///
///     const Tagger tagger = Tagger::train(read_conllu("id_gsd-ud-dev.conllu"));
///     tagger.tag({"Kucing", "itu", "tidur", "."});
class Tagger {
 public:
  static Tagger train(std::span<const TaggedSentence> sentences, const TaggerOptions& options = {});
  static Tagger load(const Path& path);
  void save(const Path& path) const;

  /// Thread-safe.
  std::vector<std::string> tag(const Words& words) const;

  /// The share of words that get their given tag.
  double accuracy(std::span<const TaggedSentence> sentences) const;

 private:
  Tagger() = default;

  /// `rows` is [words, features a word]; the result is [words, tags].
  std::vector<float> tag_scores(std::span<const std::uint32_t> rows) const;
  std::vector<std::size_t> best_path(std::vector<float> scores) const;

  std::vector<std::string> tags_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> rows_;  ///< by a feature's hash
  /// [rows, tags]. Row t scores the tag after tag t, the next is zero for unknown features, and the known
  /// follow.
  std::vector<float> weights_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/tagger.ipp>
#endif
