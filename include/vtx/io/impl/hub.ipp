#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/io/http.hpp>
#include <vtx/io/hub.hpp>
#include <vtx/io/hub_model.hpp>

namespace vtx {
namespace detail {

/// Whether `name`, put under a folder, stays inside it.
VTX_INLINE bool is_inner_path(std::string_view name) {
  const Path path(name);
  return path.is_relative() && path.has_filename() && !name.contains('\0') &&
         std::ranges::none_of(path, [](const Path& part) { return part == ".."; });
}

VTX_INLINE bool is_hub_id(std::string_view id) {
  // "--" would be ambiguous in the cache, where it stands for the slash.
  return std::ranges::count(id, '/') == 1 && is_inner_path(id) && percent_encode(id, "/") == id &&
         !id.starts_with('.') && !id.contains('~') && !id.contains("--") && !id.ends_with("/.");
}

}  // namespace detail

VTX_INLINE Repository::Repository(std::string name_or_folder) : name_(std::move(name_or_folder)) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(name_, unreadable);
  if (is_directory(status)) {
    folder_ = std::filesystem::canonical(name_);
    return;
  }
  if (exists(status)) throw Error("{} is a file; a model is named by the folder that holds its files", name_);
  const auto at = name_.find('@');
  const std::string id = name_.substr(0, at),
                    revision = at == std::string::npos ? "main" : name_.substr(at + 1);
  if (!detail::is_hub_id(id) || !detail::is_inner_path(revision)) {
    throw Error("there is no folder '{}', and it is not a hub name such as facebook/dinov2-small", name_);
  }
  hub_ = std::make_shared<detail::HubModel>(id, revision);
}

VTX_INLINE std::optional<Path> Repository::find(std::string_view file_name) const {
  if (!detail::is_inner_path(file_name)) {
    throw Error("{} names the file '{}', which is outside the model's folder", name_, file_name);
  }
  const Path inner = Path(file_name).lexically_normal();
  if (hub_) return hub_->fetch(inner);
  if (std::error_code absent; is_other(status(folder_ / inner, absent)))
    throw Error("{} is a pipe or a device, not a model's file", (folder_ / inner).string());
  // A dangling link is a file that cannot be read, not an absent one.
  return exists(symlink_status(folder_ / inner)) ? std::optional(folder_ / inner) : std::nullopt;
}

VTX_INLINE Path Repository::file(std::string_view file_name) const {
  if (auto path = find(file_name)) return *std::move(path);
  throw_absent(file_name);
}

VTX_INLINE void Repository::throw_absent(std::string_view file_name) const {
  if (hub_) hub_->throw_if_unreachable(std::string(file_name));
  throw Error("the model {} has no {}", name_, file_name);
}

VTX_INLINE std::vector<Path> Repository::weight_files(std::string_view subfolder) const {
  const auto inside = [&](const Path& file_name) {
    return (subfolder / file_name).lexically_normal().string();
  };
  for (const std::string& whole : {inside("model.safetensors"), inside("pytorch_model.bin")}) {
    if (const auto path = find(whole)) return {*path};
    const auto index = find(whole + ".index.json");
    if (!index) continue;
    const Json listing = read_json(*index);
    const Json* weight_map = find_member(listing, "weight_map");
    if (weight_map == nullptr) throw Error("{} has no \"weight_map\"", index->string());
    std::set<std::string> names;
    for (const auto& [tensor, shard] :
         from_json<std::map<std::string, std::string>>(*weight_map, index->string())) {
      names.insert(shard);
    }
    if (names.empty()) throw Error("{} lists no weights", index->string());
    std::vector<Path> shards(names.size());
    std::ranges::transform(names, shards.begin(), [&](const auto& shard) { return file(inside(shard)); });
    return shards;
  }
  throw_absent(inside("model.safetensors"));
}

VTX_INLINE std::string Repository::pinned() const {
  return hub_ ? std::format("{}@{}", hub_->id(), hub_->commit()) : folder_.string();
}

}  // namespace vtx
