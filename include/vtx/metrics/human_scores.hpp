#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/metrics/caption_scorer.hpp>

namespace vtx {

/// Leave-one-out: each round holds out one reference of every item and scores it against the rest. Fewer
/// references change every metric, so a system is scored against the same rest. There are five rounds, or as
/// many as the fewest references of an item, which must be at least two.
///
/// Returns {"human": scores, "system": scores, "rounds": [{"human": ..., "system": ...}]}, the first two
/// being means over the rounds. Without hypotheses there is no "system".
JsonObject leave_one_out_scores(const CaptionScorer& scorer, std::span<const std::string> hypotheses = {},
                                std::uint64_t seed = 0);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/human_scores.ipp>
#endif
