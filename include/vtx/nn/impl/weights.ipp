#include <algorithm>
#include <cmath>
#include <utility>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <vtx/nn/pytorch_file.hpp>
#include <vtx/nn/weights.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::string plain_tensor_name(std::string name) {
  for (const std::string_view prefix :
       {"vit.", "dinov2.", "bert.", "distilbert.", "roberta.", "resnet.", "videomae."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with(".gamma")) return name.substr(0, name.rfind('.')) + ".weight";
  if (name.ends_with(".beta")) return name.substr(0, name.rfind('.')) + ".bias";
  return name;
}

}  // namespace detail

VTX_INLINE Checkpoint::Checkpoint(const std::vector<Path>& files, std::string source)
    : source_(std::move(source)) {
  for (const Path& file : files) {
    const TensorMap stored =
        file.extension() == ".bin" ? read_pytorch_tensors(file) : read_tensors(file).tensors;
    for (const auto& [name, tensor] : stored) tensors_[detail::plain_tensor_name(name)] = tensor;
  }
}

VTX_INLINE std::vector<std::int64_t> Checkpoint::stored_shape(const std::string& name) const {
  return has(name) ? tensors_.at(name).sizes().vec() : std::vector<std::int64_t>();
}

VTX_INLINE at::Tensor Checkpoint::take(const std::string& name, at::IntArrayRef shape) {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    faults_.push_back(name + " is missing");
  } else if (found->second.sizes() != shape) {
    faults_.push_back(c10::str(name, " has shape ", found->second.sizes(), ", not ", shape));
  } else if (!found->second.is_floating_point()) {
    faults_.push_back(name + " is quantised");
  } else {
    return found->second.to(at::kFloat).contiguous();
  }
  // A wrong model altogether: building the rest would only cost memory.
  if (faults_.size() > 64 || c10::multiply_integers(shape) > 1 << 22) finish();
  return at::zeros({}).expand(shape);
}

VTX_INLINE void Checkpoint::finish() const {
  if (faults_.empty()) return;
  constexpr std::size_t shown = 6;
  std::string list;
  for (std::size_t i = 0; i < std::min(shown, faults_.size()); ++i) list += (i == 0 ? "" : "; ") + faults_[i];
  throw Error("{}: the weights do not fit the model that its configuration describes: {}{}", source_, list,
              faults_.size() > shown ? "; and more" : "");
}

VTX_INLINE at::Tensor RandomWeights::take(const std::string& name, at::IntArrayRef shape) {
  if (name.ends_with("bias") || name.ends_with("running_mean")) return at::zeros(shape);
  const bool is_gain = name.ends_with("weight") || name.ends_with("lambda1") || name.ends_with("running_var");
  if (shape.size() == 1 && is_gain) return at::ones(shape);
  const double deviation = shape.size() > 3 ? 1 / std::sqrt(c10::multiply_integers(shape.slice(1))) : 0.02;
  return random_normal(shape, random_.fork(name)).mul_(deviation);
}

VTX_INLINE at::Tensor random_normal(at::IntArrayRef shape, Random random) {
  return at::randn(shape, at::make_generator<at::CPUGeneratorImpl>(random.next()));
}

}  // namespace vtx
