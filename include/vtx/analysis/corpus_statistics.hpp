#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

struct WordCount {
  std::string word;
  std::size_t count = 0;

  bool operator==(const WordCount&) const = default;
};

/// Lengths are in words.
struct CorpusSummary {
  std::size_t captions = 0, distinct_captions = 0, clips = 0;
  std::size_t words = 0, vocabulary = 0, words_used_once = 0;
  double mean_length = 0;
  double length_deviation = 0;  ///< Of the population.
  std::size_t max_length = 0;
};

struct CorpusStatistics {
  CorpusSummary summary;
  std::vector<std::size_t> captions_by_length;
  std::vector<WordCount> word_counts;  ///< The commonest first; ties in byte order.
};

CorpusStatistics corpus_statistics(std::span<const Caption> captions, WordSplitter splitter = ptb_splitter);

/// By how many per cent `value` exceeds `base`.
inline double percent_change(double base, double value) { return 100 * (value - base) / base; }

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/corpus_statistics.ipp>
#endif
