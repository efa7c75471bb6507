#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <vtx/analysis/translation.hpp>
#include <vtx/core/config.hpp>

namespace vtx {

/// Any program that turns lines on stdin into as many lines on stdout. It is started for each batch and sees
/// the end of its input, so it may buffer as it likes. Its output counts only if it exits with 0.
struct ProgramTranslator {
  std::string command;  ///< For /bin/sh. No caption ever becomes part of it.
  std::size_t batch_lines = 1000;

  std::string identity() const { return "program " + command; }
  std::size_t batch_size(std::span<const std::string> texts) const {
    return std::clamp<std::size_t>(batch_lines, 1, texts.size());
  }
  std::vector<std::string> translate(std::span<const std::string> texts) const;
};

static_assert(Translator<ProgramTranslator>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/program_translator.ipp>
#endif
