#pragma once

#include <utility>

#include <torch/csrc/autograd/custom_function.h>

// Autograd's context keeps only TorchScript's types. These keep one value of any other for the backward pass.
namespace vtx::kernels {

template <class Value>
struct SavedValue : torch::CustomClassHolder {
  explicit SavedValue(Value held) : value(std::move(held)) {}
  Value value;
};

template <class Value>
void save_value(torch::autograd::AutogradContext* context, Value value) {
  context->saved_data["value"] =
      c10::IValue::make_capsule(c10::make_intrusive<SavedValue<Value>>(std::move(value)));
}

template <class Value>
const Value& saved_value(torch::autograd::AutogradContext* context) {
  return static_cast<const SavedValue<Value>&>(*context->saved_data.at("value").toCapsule()).value;
}

}  // namespace vtx::kernels
