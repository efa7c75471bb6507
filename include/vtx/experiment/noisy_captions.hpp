#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/random.hpp>
#include <vtx/experiment/row.hpp>

// Training captions that may be wrong.
namespace vtx {

using SentenceEmbedder = std::function<at::Tensor(std::span<const std::string>)>;

/// `caption_trust` for the row's training captions, against their sources in `source_language` if the dataset
/// has it. Those that are more likely wrong than right go to suspects.csv in the row's folder, and their
/// number to `details`.
at::Tensor weigh_captions(const RowContext& context, const SentenceEmbedder& embed,
                          const std::string& source_language, JsonObject& details);

/// Replaces `share` of the captions by captions of other clips. Those that a lower share replaces are among
/// them.
std::vector<Sample> corrupt_captions(std::span<const Sample> samples, double share, Random random);

/// `row` on training captions that are corrupted so, the same ones for every row and seed.
Row with_corrupted_captions(Row row, double share);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/noisy_captions.ipp>
#endif
