#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>

namespace vtx {

/// Throws unless the two have the same ids in the same order.
void check_parallel(std::span<const Caption> first, std::span<const Caption> second);

/// For each translation, why it deserves a look, or nothing:
/// - "empty";
/// - "untranslated": it has the source's words, whatever their case and punctuation;
/// - "length": its ratio of characters to the source's is over twice, or under half, the corpus's median.
std::vector<std::string_view> flag_translations(std::span<const Caption> sources,
                                                std::span<const Caption> translations);

/// `<id> <caption>` lines or, if `path` ends in .csv, a table that also keeps times, splits and groups.
void write_translations(const Path& path, std::span<const Caption> translations);

/// A CSV file with the columns number, id, flag, source, machine and edited, the last a copy to correct.
void export_for_editing(const Path& sheet, std::span<const Caption> sources,
                        std::span<const Caption> translations);

/// The translations that `sheet` was exported from, with its edits. Rows may be sorted or left out, and an
/// empty `edited` cell keeps the translation.
std::vector<Caption> import_edits(const Path& sheet, std::span<const Caption> translations);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/post_editing.ipp>
#endif
