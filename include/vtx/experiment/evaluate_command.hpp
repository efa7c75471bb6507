#pragma once

#include <vtx/core/command_line.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

namespace vtx {

/// `vtx evaluate`. A program that passes its `own` parts can score the models that have them.
void evaluate_command(Arguments arguments, const OwnParts& own = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/evaluate_command.ipp>
#endif
