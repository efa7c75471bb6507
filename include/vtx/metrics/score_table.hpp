#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>

namespace vtx {

/// A metric's name for tables, such as "CIDEr-D" for `cider_d`. An unknown key is its own name.
std::string_view caption_metric_name(std::string_view key);

/// Caption scores with all that a reader needs to compare them with others.
struct ScoreTable {
  std::size_t clips = 0, reference_clips = 0;
  std::string language = {}, tokenizer = {};
  JsonObject scores = {};
  JsonObject unavailable = {}, details = {};  ///< as a CaptionScorer gives them
  JsonObject comparison = {};                 ///< by key, a PairedDifference
  JsonObject leave_one_out = {};              ///< as `leave_one_out_scores` gives it

  /// The scores are at the top level, where an unavailable one is null.
  JsonObject json() const;
  /// Scores times 100.
  std::string text() const;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/score_table.ipp>
#endif
