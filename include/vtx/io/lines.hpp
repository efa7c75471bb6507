#pragma once

#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Removes the first line from `text` and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// Without white space at either end, including the no-break and zero-width kinds that pasting leaves.
std::string_view trim_blanks(std::string_view text);

/// "path:line" for messages, or the path alone for line 0.
std::string file_and_line(const Path& path, int line);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/lines.ipp>
#endif
