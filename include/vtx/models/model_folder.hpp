#pragma once

#include <string_view>

#include <vtx/core/json.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

inline constexpr int model_format_version = 1;

/// Writes `folder`/model.json for a model of this `task`. It goes last, so a folder that has one is complete.
void write_model_description(const Path& folder, std::string_view task, const JsonObject& parts);

/// Refuses what is not a vtx model, or is from a later release. Its "task" says how to load it.
Json read_model_description(const Path& folder);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/model_folder.ipp>
#endif
