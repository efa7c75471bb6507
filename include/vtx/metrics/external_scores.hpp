#pragma once

#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/metrics/caption_scorer.hpp>

// SPICE needs Stanford's English parser and TRECVID's STS is UMBC's system, so both run elsewhere. An import
// must cover exactly the items of `references`.
namespace vtx {

/// The input of spice-1.0.jar, [{"image_id", "test", "refs"}], split into words as for the other metrics.
void export_for_spice(const Path& path, const CaptionReferences& references,
                      std::span<const std::string> hypotheses);
/// `spice`, from each entry's scores.All.f in the jar's output.
ItemStatistics import_spice(const Path& path, const CaptionReferences& references);

/// A CSV table of id, hypothesis, reference and an empty score, with a row for each reference.
void export_for_sts(const Path& path, const CaptionReferences& references,
                    std::span<const std::string> hypotheses);
/// `sts` and `sts_max`: the mean and the highest of each id's rows, from a table with columns id and score.
std::vector<ItemStatistics> import_sts(const Path& path, const CaptionReferences& references);

/// A CSV table with a row for each item: its id, its hypothesis and its score under each metric.
void write_item_scores(const Path& path, const CaptionReferences& references,
                       std::span<const std::string> hypotheses, std::span<const ItemStatistics> metrics);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/external_scores.ipp>
#endif
