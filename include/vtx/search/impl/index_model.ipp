#include <algorithm>
#include <utility>

#include <vtx/encoders/mean_pool.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/models/concept_model.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/search/file_stamp.hpp>
#include <vtx/search/index_model.hpp>

namespace vtx {
namespace detail {

VTX_INLINE bool is_built_in_model(std::string_view name) {
  return name == default_index_model || name == ConceptModel::name;
}

/// The description, the weights and the towers' files, but no notes or results that were put beside them.
VTX_INLINE std::vector<Path> defining_model_files(const Path& folder) {
  namespace fs = std::filesystem;
  std::vector<Path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    const Path file = entry.path().lexically_relative(folder);
    const bool of_tower = file.has_parent_path() && exists(folder / *file.begin() / "config.json");
    if (entry.is_regular_file() && !file.filename().native().starts_with('.') &&
        (of_tower || file == "model.json" || file.extension() == ".safetensors")) {
      files.push_back(file);
    }
  }
  std::ranges::sort(files);
  return files;
}

VTX_INLINE IndexModel identify_index_model(const std::string& name, const IndexModel& known) {
  if (is_built_in_model(name)) return {name};
  if (!std::filesystem::is_directory(name)) {
    throw Error("there is no folder '{}'; --model takes a trained model's folder, {} or {}", name,
                default_index_model, ConceptModel::name);
  }
  const Path folder = std::filesystem::canonical(name);
  read_model_description(folder);  // refuses other folders before they are read
  const std::vector<Path> files = defining_model_files(folder);
  const auto checksum = [&](std::string (*of_file)(const Path&)) {
    std::string all;
    for (const Path& file : files) all += std::format("{} {}\n", file.string(), of_file(folder / file));
    return fingerprint(all);
  };
  std::string stamps = checksum(file_identity);
  std::string content = stamps == known.stamps ? known.content : checksum(content_fingerprint);
  return {.name = folder, .content = std::move(content), .stamps = std::move(stamps)};
}

template <class Load>
auto load_pinned_tower(std::string& pinned, std::string_view checkpoint, Runtime runtime, Load load) {
  const Repository repository(pinned.empty() ? std::string(checkpoint) : pinned);
  auto tower = load(repository, runtime);
  pinned = repository.pinned();
  return tower;
}

}  // namespace detail

VTX_INLINE IndexModel IndexModel::named(const std::string& name_or_folder) {
  return detail::identify_index_model(name_or_folder, {});
}

VTX_INLINE IndexModel IndexModel::found_at(const std::string& name_or_folder) const {
  if (name_or_folder.empty() && !detail::is_built_in_model(name) && !std::filesystem::exists(name)) {
    throw Error("the index's model is no longer at {}; if it was moved, pass --model with its new place",
                name);
  }
  const IndexModel found =
      detail::identify_index_model(name_or_folder.empty() ? name : name_or_folder, *this);
  if (found.content.empty() ? found.name == name : found.content == content) {
    return found.content.empty() ? *this : found;
  }
  if (found.name == name) {
    throw Error(
        "the model at {} has changed since the index was made; pass --model with a copy of the earlier one, "
        "or start another index with --index",
        name);
  }
  throw Error(
      "the index was made with the model {}, not {}; leave out --model, or start another index with --index",
      name, found.name);
}

VTX_INLINE std::shared_ptr<const RetrievalModel> IndexModel::load(Runtime runtime, const OwnParts& own) {
  if (!detail::is_built_in_model(name)) return load_retrieval_model(name, runtime, own);
  const auto load_visual = [&](std::string_view checkpoint) {
    return detail::load_pinned_tower(visual, checkpoint, runtime, load_visual_tower);
  };
  const auto load_text = [&](std::string_view checkpoint) {
    return detail::load_pinned_tower(text, checkpoint, runtime, load_text_tower);
  };
  if (name == ConceptModel::name) {
    return std::make_shared<ConceptModel>(load_visual(ConceptModel::DefaultTowers::Visual::checkpoint),
                                          load_text(ConceptModel::DefaultTowers::Text::checkpoint),
                                          TensorCache());
  }
  try {
    return std::make_shared<Retriever>(
        RetrieverParts{.visual = load_visual(clip::VisionB32::checkpoint),
                       .text = load_text(MultilingualClipText::checkpoint),
                       .frames = frame_sampling<OnePerSecond<12>>(),
                       .temporal = PartFactory<TemporalEncoder>::of<MeanPool>(),
                       .similarity = PartFactory<Similarity>::of<Cosine>(),
                       .max_words = 128},
        Random{0});
  } catch (const Error& failure) {
    // Later lines advise options that only experiments have.
    const std::string_view cause = failure.what();
    throw Error(
        "{}\nThe default model needs CLIP. To index without it, pass --model {}, or a trained model's "
        "folder.",
        cause.substr(0, cause.find('\n')), ConceptModel::name);
  }
}

}  // namespace vtx
