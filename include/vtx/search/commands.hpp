#pragma once

#include <vtx/core/command_line.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

/// The bodies of `vtx index`, `vtx search` and `vtx serve`. `own` lets a program of yours run them on models
/// made from its own policies: see experiments/own_policy.cpp.
namespace vtx {

void index_command(Arguments arguments, const OwnParts& own = {});
void search_command(Arguments arguments, const OwnParts& own = {});
void serve_command(Arguments arguments, const OwnParts& own = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/commands.ipp>
#endif
