#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/random.hpp>
#include <vtx/decoding/step_decoder.hpp>

// Each search returns an entry for each of the decoder's clips, which does not depend on the other clips.
namespace vtx {

struct Hypothesis {
  std::vector<std::int64_t> tokens = {};  ///< with the end token, unless cut off at the limit
  double log_probability = 0;             ///< among the tokens that the rules allow

  double score() const { return log_probability / static_cast<double>(tokens.size()); }
};

/// The likeliest token at each step; of equal ones, the lowest id.
std::vector<Hypothesis> greedy_search(StepDecoder& decoder, const TokenRules& rules);

/// Up to `beams` hypotheses for each clip, the best score first. One that ends keeps its place in the beam,
/// so a single beam is greedy search.
std::vector<std::vector<Hypothesis>> beam_search(StepDecoder& decoder, const TokenRules& rules, int beams);

struct SamplingOptions {
  double temperature = 1;
  double top_p = 1;  ///< draws among the fewest tokens that have this much probability
  int count = 1;     ///< captions of each clip, which share what the decoder keeps for it
};

/// Draws each caption from its own key. Keys and captions go clip by clip.
std::vector<Hypothesis> sampling_search(StepDecoder& decoder, const TokenRules& rules,
                                        std::span<const Random> keys, const SamplingOptions& options = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/decoding/impl/search.ipp>
#endif
