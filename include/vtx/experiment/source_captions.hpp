#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/experiment/row.hpp>

namespace vtx {

/// The settings that say where sentences in a second language are.
struct SourceText {
  /// That the dataset's captions were translated from. If it has no captions in it, none are used.
  std::string source_language = "en";
  /// Two more caption files to distil from, with no videos: sentences, and the same ones translated.
  std::string parallel_source = {}, parallel_target = {};
};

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
