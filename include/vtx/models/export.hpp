#pragma once

#include <span>
#include <string_view>

#include <vtx/io/files.hpp>
#include <vtx/models/retrieval_model.hpp>

namespace vtx {

inline constexpr int export_format_version = 1;

struct LoaderFile {
  std::string_view name, text;
};

/// Writes a model for Python (docs/export.md), with the Python package `loader` and the model's scores on a
/// few inputs, by which that checks itself. Those are exact only if the model runs in fp32.
///
/// `folder` must be new or empty, and a failure leaves it as it was.
void export_retrieval_model(const RetrievalModel& model, const Path& folder,
                            std::span<const LoaderFile> loader);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/export.ipp>
#endif
