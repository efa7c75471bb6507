#include <cmath>
#include <functional>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/csrc/autograd/autograd.h>

#include <vtx/kernels/adam.hpp>
#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/product.hpp>

#include "support/tensors.hpp"

using namespace vtx;

namespace {

using Leaves = std::vector<at::Tensor>;
using Layer = std::function<at::Tensor(const Leaves&)>;

// The output, and then each input's gradient after two backward passes, the second adding to the first.
Leaves output_and_gradients(const Layer& layer, Leaves inputs) {
  for (at::Tensor& input : inputs) input = input.clone().requires_grad_();
  Leaves results(1);
  for (int pass = 0; pass < 2; ++pass) {
    results[0] = layer(inputs);
    at::manual_seed(pass);
    results[0].backward(at::randn(results[0].sizes()).to(at::kBFloat16));
  }
  for (const at::Tensor& input : inputs) results.push_back(input.grad());
  return results;
}

void check_same_gradients(const Layer& tuned, const Layer& plain, const Leaves& inputs,
                          at::ScalarType dtype) {
  const Leaves found = output_and_gradients(tuned, inputs), expected = output_and_gradients(plain, inputs);
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(i);
    const double scale = std::max(1.0, expected[i].abs().max().item<double>());
    CHECK(test::distance(found[i], expected[i]) < (dtype == at::kFloat ? 5e-6 : 2e-2) * scale);
  }
}

// Values that bf16 holds exactly, so that only the kernel's own rounding is measured.
at::Tensor exact_normal(at::IntArrayRef sizes, double deviation = 1) {
  return (at::randn(sizes) * deviation).to(at::kBFloat16).to(at::kFloat);
}

}  // namespace

TEST_CASE("The tuned linear layer has the plain one's gradients") {
  using kernels::Activation;
  at::manual_seed(1);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  // Beyond one block in each of the three directions, and with a last vector that is not full.
  const auto [rows, in, out] = GENERATE(table<std::int64_t, std::int64_t, std::int64_t>(
      {{1, 2, 2}, {7, 37, 5}, {779, 34, 198}, {13, 790, 778}}));
  CAPTURE(dtype, rows, in, out);
  const Leaves inputs{exact_normal({rows, in}), exact_normal({out, in}, 2 / std::sqrt(in)), at::randn({out})};
  kernels::PackedWeights packed;
  const auto check = [&](const Leaves& given, const auto& options_of) {
    check_same_gradients(
        [&](const Leaves& x) { return kernels::linear(x[0].to(dtype), x[1], x[2], packed, options_of(x)); },
        [&](const Leaves& x) { return kernels::plain::linear(x[0], x[1], x[2], options_of(x)); }, given,
        dtype);
  };

  for (const auto activation :
       {Activation::none, Activation::gelu, Activation::quick_gelu, Activation::relu, Activation::tanh}) {
    CAPTURE(activation);
    check(inputs, [&](const Leaves& /*x*/) { return kernels::LinearOptions{.activation = activation}; });
  }
  Leaves more = inputs;
  more.push_back(at::randn({rows, out}));
  check(more, [](const Leaves& x) { return kernels::LinearOptions{.residual = x[3]}; });
  more.push_back(at::rand({out}));
  check(more, [](const Leaves& x) { return kernels::LinearOptions{.gain = x[4], .residual = x[3]}; });
}

TEST_CASE("A weight's gradient is returned to whoever asks for it, and its packed form follows its changes") {
  const at::Tensor x = at::ones({3, 4}), weight = at::ones({2, 4}).requires_grad_();
  kernels::PackedWeights packed;
  const auto total = [&](const at::Tensor& own) { return kernels::linear(x, own, {}, packed).sum(); };
  CHECK(test::distance(torch::autograd::grad({total(weight)}, {weight})[0], 3 * weight) == 0);
  CHECK(!weight.grad().defined());
  total(2 * weight).backward();
  CHECK(test::distance(weight.grad(), 6 * weight) == 0);

  CHECK(total(weight).item<double>() == 24);
  weight.detach().mul_(2);
  CHECK(total(weight).item<double>() == 48);
  weight.set_data(at::zeros({2, 4}));
  CHECK(total(weight).item<double>() == 0);
}

TEST_CASE("The tuned layer norm has the plain one's gradients") {
  at::manual_seed(2);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t width = GENERATE(5, 32, 768);
  check_same_gradients(
      [&](const Leaves& x) { return kernels::layer_norm(x[0], x[1], x[2], 1e-5, dtype); },
      [&](const Leaves& x) { return kernels::plain::layer_norm(x[0], x[1], x[2], 1e-5, at::kFloat); },
      {3 * at::randn({130, width}) + 2, at::rand({width}), at::randn({width})}, dtype);
}

TEST_CASE("The tuned attention has the plain one's gradients") {
  at::manual_seed(3);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t head_size = GENERATE(6, 64), heads = 3;
  const auto [causal, first_only] =
      GENERATE(table<bool, bool>({{false, false}, {true, false}, {false, true}}));
  CAPTURE(dtype, head_size, causal, first_only);
  const Ragged sequences = test::random_sequences({50, 1, 197, 7, 16}, 1);
  const auto layer = [&](auto attention, at::ScalarType type) {
    return [&, attention, type](const Leaves& x) {
      const auto qkv = x[0].to(type).chunk(3, 1);
      const Ragged queries = sequences.with(qkv[0]);
      return attention(first_only ? Ragged::of_equal(queries.first_rows().unsqueeze(1)) : queries,
                       sequences.with(qkv[1]), qkv[2], heads, causal);
    };
  };
  check_same_gradients(layer(kernels::attention, dtype), layer(kernels::plain::attention, at::kFloat),
                       {exact_normal({sequences.offsets.back(), 3 * heads * head_size})}, dtype);
}

TEST_CASE(
    "The fused Adam update equals the plain one, and a sparse gradient acts exactly as its dense form") {
  at::manual_seed(4);
  const kernels::AdamStep step{0.5, 0.9, 0.98, GENERATE(1.0, 0.99), 0.01, 1.5, 1e-6};
  const at::Tensor start = at::stack({at::randn({600, 37}), at::zeros({600, 37}), at::zeros({600, 37})});
  const at::Tensor plain = start.clone(), dense = start.clone(), sparse = start.clone();
  const at::Tensor moving = at::zeros({600}, at::kBool);
  for (int update = 0; update < 4; ++update) {
    const at::Tensor gradient =
        at::sparse_coo_tensor(at::randint(600, {1, 90}, at::kLong), at::randn({90, 37}), {600, 37})
            .coalesce();
    kernels::plain::adam_update(plain[0], gradient, plain[1], plain[2], step);
    kernels::adam_update(dense[0], gradient.to_dense(), dense[1], dense[2], step);
    kernels::adam_update(sparse[0], gradient, sparse[1], sparse[2], step, moving);
  }
  CHECK(test::distance(dense, start) > 0.01);
  CHECK(test::distance(dense, plain) < 2e-6);
  CHECK(at::equal(sparse, dense));
}
