#pragma once

#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/metrics/caption_metric.hpp>
#include <vtx/metrics/document_frequencies.hpp>

namespace vtx {

/// How much the captions that a system gives one clip differ from each other.
struct CaptionDiversity {
  double mbleu4 = 0;          ///< BLEU-4 of each caption against the others; lower is more diverse
  double div1 = 0, div2 = 0;  ///< a clip's distinct words, or pairs of words, over its words
  double self_cider = 0;      ///< Wang and Chan (2019): 0 for equal captions, 1 for unrelated ones
};

/// `samples` has the same number of captions, at least two, for each item. `frequencies` are the references'.
CaptionDiversity caption_diversity(std::span<const std::vector<std::string>> samples,
                                   const DocumentFrequencies& frequencies,
                                   WordSplitter splitter = ptb_splitter);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/diversity.ipp>
#endif
