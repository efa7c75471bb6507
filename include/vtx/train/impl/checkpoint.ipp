#include <vtx/core/progress.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/train/checkpoint.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* checkpoint_format = "vtx-checkpoint-1";

VTX_INLINE void add_section(TensorMap& file, const std::string& section, const TensorMap& tensors) {
  for (const auto& [name, tensor] : tensors) file[section + name] = tensor;
}

VTX_INLINE TensorMap section_of(const TensorMap& file, const std::string& section) {
  TensorMap tensors;
  for (const auto& [name, tensor] : file) {
    if (name.starts_with(section)) tensors[name.substr(section.size())] = tensor;
  }
  return tensors;
}

}  // namespace detail

VTX_INLINE void save_checkpoint(const Path& path, const std::string& identity, const TrainState& state,
                                const TrainTensors& tensors) {
  TensorFile file{.metadata = {{"format", detail::checkpoint_format},
                               {"identity", identity},
                               {"state", format_json(to_json(state))}}};
  detail::add_section(file.tensors, "weights/", tensors.weights);
  detail::add_section(file.tensors, "optimizer/", tensors.optimizer);
  detail::add_section(file.tensors, "best/", tensors.best_weights);
  write_tensors(path, file);
}

VTX_INLINE std::optional<TrainState> resume_checkpoint(const Path& path, const std::string& identity,
                                                       TrainTensors& tensors) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  TensorFile file = read_tensors(path);
  if (file.metadata["format"] != detail::checkpoint_format || file.metadata["identity"] != identity) {
    throw Error("{} belongs to a run with other data or settings; delete it, or choose another --out",
                path.string());
  }
  restore(tensors.weights, detail::section_of(file.tensors, "weights/"), path.string());
  restore(tensors.optimizer, detail::section_of(file.tensors, "optimizer/"), path.string());
  tensors.best_weights = detail::section_of(file.tensors, "best/");
  auto state = from_json<TrainState>(parse_json(file.metadata["state"], path.string()), path.string());
  note("Resuming after update {} from {}", state.step, path.string());
  return state;
}

}  // namespace vtx
