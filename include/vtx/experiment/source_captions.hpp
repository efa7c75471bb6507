#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/experiment/row.hpp>

namespace vtx {

/// The sentences that some clips' captions were translated from.
struct SourceCaptions {
  /// Has no captions if `language` is empty or the row's own, or the dataset lacks it.
  SourceCaptions(const RowContext& context, const std::string& language, std::span<const Sample> translated);

  std::vector<Sample> samples;  ///< the same clips
  /// For each translated caption, its source's index in `captions_of(samples)`, or −1. Captions pair up in
  /// order, where a clip has as many in both languages.
  std::vector<std::int64_t> indices;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/source_captions.ipp>
#endif
