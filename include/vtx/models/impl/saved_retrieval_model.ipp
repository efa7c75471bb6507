#include <utility>

#include <vtx/models/saved_retrieval_model.hpp>

namespace vtx {

VTX_INLINE std::shared_ptr<RetrievalModel> load_retrieval_model(const Path& folder, Runtime runtime,
                                                                OwnParts own) {
  return load_retriever(folder, runtime, std::move(own));
}

}  // namespace vtx
