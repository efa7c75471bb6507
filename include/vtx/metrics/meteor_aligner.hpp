#pragma once

#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

enum class MeteorMatcher { exact, stem, synonym, paraphrase };

struct WordSpan {
  int start = 0, length = 1;

  int end() const { return start + length; }
};

struct MeteorMatch {
  WordSpan reference, hypothesis;
  MeteorMatcher matcher = MeteorMatcher::exact;
};

struct MeteorAlignment {
  std::vector<MeteorMatch> matches;
  int chunks = 0;  ///< runs of matches that are adjacent and in order on both sides
};

/// An inexact match is worth half its words to the search. METEOR 1.5 rounds that down on each side, so it
/// drops a contested match of single words whenever that would add a chunk.
enum class InexactGain { rounded_down, half };

/// METEOR 1.5's beam search for disjoint matches that cover the most words in the fewest chunks. The order
/// of candidates with the same reference start breaks ties.
MeteorAlignment meteor_align(std::vector<MeteorMatch> candidates, int reference_words, int hypothesis_words,
                             InexactGain inexact_gain);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/meteor_aligner.ipp>
#endif
