#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

struct EditRate {
  double ter = 0;  ///< Edits for each word of the post-edits.
  std::size_t edits = 0, machine_words = 0, edited_words = 0;
  double changed_percent = 0;  ///< Of the captions.
};

/// TER of each machine translation against its own post-edit, on the words that `split` gives, ignoring case.
EditRate edit_rate(std::span<const Caption> machine, std::span<const Caption> edited,
                   Words (*split)(std::string_view));

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/edit_rate.ipp>
#endif
