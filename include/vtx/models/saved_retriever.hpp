#pragma once

#include <memory>
#include <vector>

#include <vtx/encoders/load.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {

/// Writes all that inference needs, or pins it (docs/formats.md).
void save_retriever(const Retriever& model, const Path& folder);

/// Parts defined outside the library, which a saved model may name.
struct OwnParts {
  std::vector<PartFactory<TemporalEncoder>> temporal = {};
  std::vector<PartFactory<Similarity>> similarity = {};
  std::vector<FrameSampling> frames = {};
  std::vector<OwnTower<VisualTower>> visual = {};
  std::vector<OwnTower<TextTower>> text = {};
};

std::shared_ptr<Retriever> load_retriever(const Path& folder, Runtime runtime, OwnParts own = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/saved_retriever.ipp>
#endif
