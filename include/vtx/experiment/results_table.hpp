#pragma once

#include <span>
#include <string>

#include <vtx/experiment/row.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

/// One line for each result, with a column for each key in `columns`, or else each numeric metric.
/// `published` is empty or has an entry for each result, whose figures follow ours in brackets.
Table results_table(std::string title, std::span<const RowResult> results,
                    std::span<const Published> published = {}, std::span<const std::string> columns = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/results_table.ipp>
#endif
