#include <string>

#include <vtx/models/model_folder.hpp>

namespace vtx {

VTX_INLINE void write_model_description(const Path& folder, std::string_view task, const JsonObject& parts) {
  JsonObject description{{"format", "vtx-model"}, {"version", model_format_version}, {"task", task}};
  description.insert(parts.begin(), parts.end());
  write_json(folder / "model.json", description);
}

VTX_INLINE Json read_model_description(const Path& folder) {
  const Path file = folder / "model.json";
  if (!std::filesystem::exists(file)) {
    throw Error("{} is not a vtx model: it has no model.json. An experiment saves one as <out>/<row>/model",
                folder.string());
  }
  Json description = read_json(file);
  if (member_or<std::string>(description, "format", "") != "vtx-model") {
    throw Error("{} does not describe a vtx model", file.string());
  }
  if (const int found = member_or(description, "version", 0); found < 1 || found > model_format_version) {
    throw Error("{} has format version {}, and this vtx reads up to {}; upgrade vtx", file.string(), found,
                model_format_version);
  }
  return description;
}

}  // namespace vtx
