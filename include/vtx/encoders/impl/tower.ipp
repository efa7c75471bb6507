#include <utility>

#include <vtx/encoders/tower.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {

VTX_INLINE TowerSource::TowerSource(Repository repository)
    : repository_(std::move(repository)),
      config_(read_json(repository_.file("config.json"))),
      files_{"config.json"} {}

VTX_INLINE Json TowerSource::optional_json(const std::string& name) {
  const auto path = repository_.find(name);
  if (!path) return nullptr;
  record(name);
  return read_json(*path);
}

VTX_INLINE Checkpoint TowerSource::weights(const std::string& subfolder) {
  const auto paths = repository_.weight_files(subfolder);
  const Path root = repository_.file("config.json").parent_path();
  for (const Path& path : paths) record(path.lexically_relative(root));
  const std::string whole = paths.front().extension() == ".bin" ? "pytorch_model.bin" : "model.safetensors";
  if (paths.front().filename() != whole) record(Path(subfolder) / (whole + ".index.json"));
  return {paths, paths.front().lexically_relative(root)};
}

VTX_INLINE void Tower::run_on(Runtime chosen) {
  runtime = chosen;
  to(chosen.device);
}

VTX_INLINE void Tower::warm_up() const {
  const at::NoGradGuard no_gradients;
  probe();
}

VTX_INLINE std::string Tower::identity() const {
  std::string parts(name_of(runtime.precision));
  if (source && is_frozen()) {
    for (const auto& name : source->files()) parts += file_identity(source->repository().file(name));
    if (!trained_weights_.empty()) parts += file_identity(trained_weights_);
  } else {
    parts += fingerprint(state_of(*this));
  }
  const SerialOperations serial;  // the order of a sum may depend on the number of threads
  const at::NoGradGuard no_gradients;
  return fingerprint(parts + fingerprint(probe()));
}

VTX_INLINE Json Tower::save_to(const Path& folder, const std::string& role) const {
  const bool trained = !source || !is_frozen() || !trained_weights_.empty();
  if (trained) write_tensors(folder / (role + ".safetensors"), {state_of(*this)});
  JsonObject description{{"trained", trained}};
  if (!source) return description;

  const Repository& repository = source->repository();
  if (const std::string pinned = repository.pinned(); Path(pinned).is_relative()) {
    description["hub"] = pinned;
  } else {
    for (const auto& name : source->files()) {
      write_atomically(folder / role / name, MappedFile(repository.file(name)).bytes());
    }
  }
  return description;
}

VTX_INLINE void Tower::load_trained_weights(const Path& file) {
  restore(state_of(*this), read_tensors(file).tensors, file.string());
  trained_weights_ = file;
}

}  // namespace vtx
