#include <algorithm>
#include <utility>
#include <vector>

#include <ATen/ops/empty.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/train/checkpoint.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* checkpoint_format = "vtx-checkpoint-1";
inline constexpr std::int64_t update_record_fields = sizeof(UpdateRecord) / sizeof(double);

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

VTX_INLINE TensorFile read_checkpoint(const Path& path, const std::string& identity) {
  TensorFile file = read_tensors(path);
  if (file.metadata["format"] != checkpoint_format || file.metadata["identity"] != identity) {
    throw Error("{} belongs to a run with other data or settings; delete it, or choose another --out",
                path.string());
  }
  return file;
}

}  // namespace detail

VTX_INLINE void save_checkpoint(const Path& path, const std::string& identity, const TrainState& state,
                                const TrainTensors& tensors) {
  if (!is_first_rank()) return;
  // A long run's records would outgrow the header.
  TrainState position = state;
  const std::vector<UpdateRecord> updates = std::exchange(position.updates, {});
  const at::Tensor records = at::empty({std::ssize(updates), detail::update_record_fields}, at::kDouble);
  std::ranges::copy(updates, static_cast<UpdateRecord*>(records.data_ptr()));
  TensorFile file{.tensors = {{"updates", records}},
                  .metadata = {{"format", detail::checkpoint_format},
                               {"identity", identity},
                               {"state", format_json(to_json(position))}}};
  detail::add_section(file.tensors, "weights/", tensors.weights);
  detail::add_section(file.tensors, "optimizer/", tensors.optimizer);
  detail::add_section(file.tensors, "best/", tensors.best_weights);
  write_tensors(path, file);
}

VTX_INLINE std::optional<TrainState> resume_checkpoint(const Path& path, const std::string& identity,
                                                       TrainTensors& tensors) {
  if (!on_any_rank(is_first_rank() && std::filesystem::exists(path))) return std::nullopt;
  TensorFile file =
      file_of_first_rank(is_first_rank() ? detail::read_checkpoint(path, identity) : TensorFile());
  restore(tensors.weights, detail::section_of(file.tensors, "weights/"), path.string());
  restore(tensors.optimizer, detail::section_of(file.tensors, "optimizer/"), path.string());
  tensors.best_weights = detail::section_of(file.tensors, "best/");
  auto state = from_json<TrainState>(parse_json(file.metadata["state"], path.string()), path.string());
  const at::Tensor& records = file.tensors.at("updates");
  const auto* first = static_cast<const UpdateRecord*>(records.const_data_ptr());
  state.updates.assign(first, first + records.size(0));
  note("Resuming after update {} from {}", state.step, path.string());
  return state;
}

}  // namespace vtx
