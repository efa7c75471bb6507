#include <string>
#include <utility>

#include <vtx/models/aligned_retriever.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

namespace vtx {

VTX_INLINE std::shared_ptr<RetrievalModel> load_retrieval_model(const Path& folder, Runtime runtime,
                                                                OwnParts own) {
  const Json description = read_model_description(folder);
  if (member_or<std::string>(description, "architecture", "") != AlignedRetriever::architecture)
    return load_retriever(folder, runtime, std::move(own));
  try {
    return AlignedRetriever::load(description, folder, runtime);
  } catch (const Error& failure) {
    throw Error("cannot load the model {}: {}", folder.string(), failure.what());
  }
}

}  // namespace vtx
