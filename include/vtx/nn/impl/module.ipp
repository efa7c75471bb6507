#include <vtx/nn/module.hpp>

namespace vtx {

VTX_INLINE void make_trainable(Module& module) {
  for (at::Tensor& parameter : module.parameters()) {
    parameter.set_data(parameter.detach().clone(at::MemoryFormat::Contiguous));
    parameter.requires_grad_();
  }
}

VTX_INLINE TensorMap state_of(const Module& module) {
  TensorMap state;
  for (const auto& item : module.named_parameters()) state[item.key()] = item.value();
  for (const auto& item : module.named_buffers()) state[item.key()] = item.value();
  return state;
}

VTX_INLINE TensorMap trainable_state_of(const Module& module) {
  TensorMap state = state_of(module);
  std::erase_if(state, [](const auto& item) { return !item.second.requires_grad(); });
  return state;
}

VTX_INLINE void restore(const TensorMap& state, const TensorMap& stored, std::string_view source) {
  Problems problems;
  for (const auto& [name, tensor] : state) {
    const auto found = stored.find(name);
    if (found == stored.end()) {
      problems.add(name + " is missing");
    } else if (found->second.sizes() != tensor.sizes()) {
      problems.add(c10::str(name, " has shape ", found->second.sizes(), ", not ", tensor.sizes()));
    }
  }
  problems.throw_if_any(source);
  for (const auto& [name, tensor] : state) {
    tensor.set_data(stored.at(name).to(tensor.options(), /*non_blocking=*/false, /*copy=*/true));
  }
}

}  // namespace vtx
