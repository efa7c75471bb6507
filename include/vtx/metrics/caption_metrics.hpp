#pragma once

#include <string_view>
#include <utility>

#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/caption_scorer.hpp>
#include <vtx/metrics/cider.hpp>
#include <vtx/metrics/meteor.hpp>
#include <vtx/metrics/rouge.hpp>
#include <vtx/metrics/ter.hpp>

namespace vtx {

/// The metrics of `vtx score`. The language code chooses the METEOR variants: Indonesian gets the English
/// one too, since that is what papers on it report.
inline CaptionScorer standard_caption_scorer(CaptionReferences references, std::string_view language,
                                             CaptionMetricOptions options = {}) {
  CaptionScorer scorer(std::move(references), std::move(options));
  scorer.add<Bleu<1>>().add<Bleu<2>>().add<Bleu<3>>().add<Bleu<4>>().add<RougeL>().add<CiderD>();
  if (language == "en" || language == "id") scorer.add<MeteorEn>();
  if (language == "id") {
    scorer.add<MeteorId>();
  } else if (language != "en" || scorer.unavailable().contains(MeteorEn::key)) {
    scorer.add<MeteorIndependent>();
  }
  scorer.add<Ter>();
  return scorer;
}

}  // namespace vtx
