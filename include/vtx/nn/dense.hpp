#pragma once

#include <memory>
#include <string>

#include <vtx/kernels/repeated_linear.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

/// A linear layer for networks whose every batch and step has another number of rows: fp32 in and out.
class Dense : public Module {
 public:
  /// With Glorot's weights and a zero bias. Products read `dtype`.
  Dense(std::int64_t in, std::int64_t out, at::ScalarType dtype, Random random, bool biased)
      : weight_(register_parameter("weight", glorot_normal({out, in}, random))),
        bias_(biased ? register_parameter("bias", at::zeros({out})) : at::Tensor()),
        dtype_(dtype) {}

  /// For all the steps of one forward pass.
  kernels::RepeatedLinear repeated() const { return {weight_, bias_, dtype_, packed_}; }
  /// x·Wᵀ + bias + base
  at::Tensor forward(const at::Tensor& x, const at::Tensor& base = {}) const { return repeated()(x, base); }

 private:
  at::Tensor weight_, bias_;
  at::ScalarType dtype_;
  mutable kernels::TrainingWeights packed_;
};

/// Gives a module trainable layers, each drawn from its own name.
struct LayerMaker {
  Module& owner;
  at::ScalarType dtype;
  Random random;

  std::shared_ptr<Dense> dense(const std::string& name, std::int64_t in, std::int64_t out,
                               bool biased = true) const {
    return owner.register_module(name, std::make_shared<Dense>(in, out, dtype, random.fork(name), biased));
  }

  std::shared_ptr<LayerNorm> norm(const std::string& name, std::int64_t width) const {
    RandomWeights weights(random);
    const auto layer = std::make_shared<LayerNorm>(weights, name, width, 1e-5);
    make_trainable(*layer);
    return owner.register_module(name, layer);
  }

  /// Standard normal vectors, [rows, width].
  at::Tensor table(const std::string& name, std::int64_t rows, std::int64_t width) const {
    return owner.register_parameter(name, random_normal({rows, width}, random.fork(name)));
  }

  /// A module whose constructor ends in a type and a Random.
  template <class Part, class... Arguments>
  std::shared_ptr<Part> part(const std::string& name, const Arguments&... arguments) const {
    return owner.register_module(name, std::make_shared<Part>(arguments..., dtype, random.fork(name)));
  }
};

}  // namespace vtx
