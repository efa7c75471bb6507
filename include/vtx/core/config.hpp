#pragma once

// Non-template code lives in impl/*.ipp. By default each header includes its own, so vtx needs no
// compiled part. With VTX_SEPARATE_COMPILATION the build compiles the .ipp files once instead.
#ifdef VTX_SEPARATE_COMPILATION
#define VTX_INLINE
#else
#define VTX_INLINE inline
#endif

namespace vtx {

inline constexpr const char* version = "0.1.0";

}  // namespace vtx
