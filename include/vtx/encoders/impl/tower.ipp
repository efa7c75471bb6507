#include <vtx/encoders/tower.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {

VTX_INLINE void Tower::run_on(Runtime chosen) {
  runtime = chosen;
  to(chosen.device);
}

VTX_INLINE Runtime Tower::allowed_runtime() const {
  if ((runtime.precision != Precision::int8 && !runtime.merges_tokens) || is_frozen()) return runtime;
  if (runtime.precision != Precision::int8) return {runtime.device, runtime.precision};
  return {runtime.device, dtype_of(runtime.precision) == at::kFloat ? Precision::fp32 : Precision::bf16};
}

VTX_INLINE void Tower::warm_up() const {
  const at::NoGradGuard no_gradients;
  probe();
}

VTX_INLINE std::string Tower::identity() const {
  std::string parts(name_of(runtime.precision));
  if (is_pretrained() && is_frozen()) {
    for (const auto& name : source->files()) parts += file_identity(source->file(name));
    if (!trained_weights_.empty()) parts += file_identity(trained_weights_);
  } else {
    parts += fingerprint(state_of(*this));
  }
  const SerialOperations serial;  // the order of a sum may depend on the number of threads
  const at::NoGradGuard no_gradients;
  return fingerprint(parts + fingerprint(probe()));
}

VTX_INLINE Json Tower::save_to(const Path& folder, const std::string& role) const {
  const TensorMap state = state_of(*this);
  // Seeded weights are kept too: another build of LibTorch may draw others.
  const bool trained = !state.empty() && (!is_pretrained() || !is_frozen() || !trained_weights_.empty());
  if (trained) write_tensors(folder / (role + ".safetensors"), {state});
  JsonObject description = origin;
  description["trained"] = trained;
  if (!source) return description;

  // What was learned from approximate features goes on reading them.
  const Runtime used = allowed_runtime();
  if (used.precision == Precision::int8) description["int8"] = true;
  if (used.merges_tokens) description["merges_tokens"] = true;
  if (!is_pretrained()) description["pretrained"] = false;
  if (const std::string pinned = source->repository().pinned();
      is_pretrained() && Path(pinned).is_relative()) {
    description["hub"] = pinned;
  } else {
    for (const auto& name : source->files())
      write_atomically(folder / role / name, MappedFile(source->file(name)).bytes());
  }
  return description;
}

VTX_INLINE void Tower::load_trained_weights(const Path& file) {
  restore(state_of(*this), read_tensors(file).tensors, file.string());
  trained_weights_ = file;
}

}  // namespace vtx
