#pragma once

#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

namespace vtx {

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

/// The SHA-1 by which Git names a file of these bytes.
std::string git_blob_name(std::string_view bytes);

/// 32 hexadecimal digits of XXH3: for cache keys and checksums of large data, not against forgery.
std::string fingerprint(std::string_view bytes);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/hash.ipp>
#endif
