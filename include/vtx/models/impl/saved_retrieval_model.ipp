#include <string>
#include <utility>

#include <vtx/models/aligned_retriever.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/saved_retrieval_model.hpp>
#include <vtx/models/w2vv_retriever.hpp>

namespace vtx {

VTX_INLINE std::shared_ptr<RetrievalModel> load_retrieval_model(const Path& folder, Runtime runtime,
                                                                OwnParts own) {
  const Json description = read_model_description(folder);
  const auto kind = member_or<std::string>(description, "architecture", "");
  try {
    if (kind == AlignedRetriever::architecture) return AlignedRetriever::load(description, folder, runtime);
    if (kind == W2vvRetriever::architecture) return W2vvRetriever::load(description, folder, runtime);
  } catch (const Error& failure) {
    throw Error("cannot load the model {}: {}", folder.string(), failure.what());
  }
  return load_retriever(folder, runtime, std::move(own));
}

}  // namespace vtx
