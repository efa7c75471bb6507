#include <algorithm>
#include <utility>

#include <vtx/encoders/tower_source.hpp>

namespace vtx {

VTX_INLINE TowerSource::TowerSource(Repository repository)
    : repository_(std::move(repository)),
      vocabulary_(repository_),
      config_(read_json(repository_.file("config.json"))),
      files_{"config.json"} {}

VTX_INLINE TowerSource TowerSource::untrained(Repository architecture, Random random,
                                              std::optional<Repository> vocabulary) {
  TowerSource source(std::move(architecture));
  source.random_ = random;
  if (vocabulary) source.vocabulary_ = *std::move(vocabulary);
  return source;
}

VTX_INLINE Json TowerSource::optional_json(const std::string& name) {
  const auto path = repository_.find(name);
  if (!path) return nullptr;
  files_.push_back(name);
  return read_json(*path);
}

VTX_INLINE std::unique_ptr<Weights> TowerSource::weights(const std::string& subfolder) {
  if (random_) return std::make_unique<RandomWeights>(random_->fork(subfolder));
  const auto paths = repository_.weight_files(subfolder);
  const Path root = repository_.file("config.json").parent_path();
  for (const Path& path : paths) files_.push_back(path.lexically_relative(root));
  const std::string whole = paths.front().extension() == ".bin" ? "pytorch_model.bin" : "model.safetensors";
  if (paths.front().filename() != whole) files_.push_back(Path(subfolder) / (whole + ".index.json"));
  return std::make_unique<Checkpoint>(paths, paths.front().lexically_relative(root));
}

VTX_INLINE Tokenizer TowerSource::tokenizer() {
  Tokenizer loaded = Tokenizer::load(vocabulary_);
  vocabulary_files_ = loaded.files();
  files_.insert(files_.end(), vocabulary_files_.begin(), vocabulary_files_.end());
  if (random_) {
    JsonObject& config = config_.as_object();
    config["vocab_size"] = loaded.size();
    for (const char* half : {"text_config", "text_config_dict"}) {
      if (Json* text = config.if_contains(half); text != nullptr && text->is_object())
        text->get_object()["vocab_size"] = loaded.size();
    }
  }
  return loaded;
}

VTX_INLINE Path TowerSource::file(const std::string& name) const {
  return (std::ranges::contains(vocabulary_files_, name) ? vocabulary_ : repository_).file(name);
}

}  // namespace vtx
