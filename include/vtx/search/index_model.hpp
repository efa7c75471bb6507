#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/models/saved_retrieval_model.hpp>

namespace vtx {

/// CLIP ViT-B/32 with the multilingual text tower.
inline constexpr std::string_view default_index_model = "clip";

/// Which model made an index. It stays the same model in another folder, precision or release of vtx.
struct IndexModel {
  /// "clip", "concepts", or the absolute path of a model folder.
  std::string name;
  /// Of a built-in model: its towers, pinned to their commits when it is first loaded.
  std::string visual = {}, text = {};
  /// Of a folder: a checksum of its files, and one of their stamps that saves reading them again.
  std::string content = {}, stamps = {};

  /// From what the user gave as --model. It loads nothing.
  static IndexModel named(const std::string& name_or_folder);

  /// This model where it is now: at `name_or_folder`, or if that is empty where it was. Throws if what is
  /// there is another model.
  IndexModel found_at(const std::string& name_or_folder) const;

  std::shared_ptr<const RetrievalModel> load(Runtime runtime, const OwnParts& own = {});
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/index_model.ipp>
#endif
