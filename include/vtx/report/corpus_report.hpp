#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <vtx/analysis/corpus_statistics.hpp>
#include <vtx/core/config.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

struct CountedCorpus {
  std::string name;
  std::vector<Caption> captions;
  CorpusStatistics statistics;
};

struct CorpusReportOptions {
  std::size_t top_words = 20;
  std::set<std::string> stop_words = {};  ///< Left out of word lists and clouds, but not of the counts.
  std::size_t sample_clips = 4;
  std::uint64_t seed = 0;
  Path videos = {};  ///< Where to find frames for the sample clips.
};

/// A column for each corpus and, if there are two, the relative difference.
Table corpus_summary_table(std::span<const CountedCorpus> corpora);
Table frequent_words_table(std::span<const CountedCorpus> corpora, const CorpusReportOptions& options);

/// The summary's fields, `captions_by_length` and `frequent_words`.
JsonObject corpus_json(const CountedCorpus& corpus, const CorpusReportOptions& options);

/// Writes cloud-N.svg, words-N.svg and lengths-N.svg for the Nth corpus, and an index.html that shows them
/// with sample clips and their captions side by side (MSVD-Indonesian, Figures 1 and 2).
void write_corpus_report(const Path& folder, std::span<const CountedCorpus> corpora,
                         const CorpusReportOptions& options);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/corpus_report.ipp>
#endif
