#pragma once

#include <string>

#include <vtx/experiment/experiment_options.hpp>

namespace vtx::detail {

/// What a table's results depend on, beyond each row's settings.
JsonObject run_configuration(const std::string& program, const ExperimentOptions& options,
                             const Dataset& dataset, Runtime runtime);

/// Changes with any edit to the program, a video, or a file or folder that the options name. Work that was
/// done before such an edit must not be resumed.
std::string inputs_identity(const ExperimentOptions& options, const Dataset& dataset);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/provenance.ipp>
#endif
