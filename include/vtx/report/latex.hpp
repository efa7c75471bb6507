#pragma once

#include <string>

#include <vtx/core/config.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

/// A `table` environment for the booktabs package, in UTF-8, with the notes in its caption.
std::string format_latex(const Table& table);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/latex.ipp>
#endif
