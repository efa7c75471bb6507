#pragma once

#include <memory>

#include <vtx/models/retrieval_model.hpp>
#include <vtx/models/saved_retriever.hpp>

namespace vtx {

/// Opens a saved retrieval model of any architecture.
std::shared_ptr<RetrievalModel> load_retrieval_model(const Path& folder, Runtime runtime, OwnParts own = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/saved_retrieval_model.ipp>
#endif
