#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/csrc/autograd/autograd.h>

#include <vtx/kernels/bilinear_pooling.hpp>
#include <vtx/kernels/cells.hpp>
#include <vtx/kernels/celu_norm.hpp>
#include <vtx/kernels/repeated_linear.hpp>
#include <vtx/kernels/step_order.hpp>

#include "support/tensors.hpp"

using namespace vtx;

namespace {

using TensorFunction = std::function<at::Tensor(const std::vector<at::Tensor>&, at::ScalarType)>;

// The largest relative error in a function's result and gradients. Doubles always take the plain path.
double error_against_doubles(const TensorFunction& function,
                             const std::vector<std::vector<std::int64_t>>& shapes,
                             at::ScalarType dtype = at::kFloat) {
  const auto run = [&](at::ScalarType stored, at::ScalarType products) {
    at::manual_seed(0);
    std::vector<at::Tensor> inputs(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i)
      inputs[i] = (at::randn(shapes[i]) * 0.5).to(stored).requires_grad_();
    const at::Tensor result = function(inputs, products);
    auto all = torch::autograd::grad({result}, inputs, {at::randn(result.sizes()).to(stored)});
    all.push_back(result);
    return all;
  };
  const auto found = run(at::kFloat, dtype), expected = run(at::kDouble, at::kDouble);
  std::vector<at::Tensor> errors(found.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    errors[i] = (found[i] - expected[i]).norm() / expected[i].norm();
  return at::stack(errors).max().item<double>();
}

}  // namespace

TEST_CASE("A repeated layer sums the gradients of all its uses") {
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t width = GENERATE(7, 200);
  const auto recurrence = [](const std::vector<at::Tensor>& x, at::ScalarType products) {
    kernels::TrainingWeights packed;
    const kernels::RepeatedLinear layer(x[0], x[1], products, packed);
    return layer(layer(x[2], x[3]).slice(0, 0, 3) * 0.1);
  };
  CHECK(error_against_doubles(recurrence, {{width, width}, {width}, {9, width}, {9, width}}, dtype) <
        (dtype == at::kFloat ? 1e-5 : 2e-2));
}

TEST_CASE("Fused cells and the CELU norm agree with their formulas") {
  const std::int64_t width = GENERATE(5, 40);
  const auto lstm = [](const std::vector<at::Tensor>& x, at::ScalarType /*products*/) {
    const auto [hidden, cell] = kernels::lstm_cell(x[0], x[1]);
    return at::cat({hidden, cell});
  };
  const auto gru = [](const std::vector<at::Tensor>& x, at::ScalarType /*products*/) {
    return kernels::gru_cell(x[0], x[1], x[2]);
  };
  const auto norm = [&](const std::vector<at::Tensor>& x, at::ScalarType /*products*/) {
    return kernels::celu_group_norm(x[0], x[1], x[2], width);
  };
  CHECK(error_against_doubles(lstm, {{3, 4 * width}, {3, width}}) < 1e-5);
  CHECK(error_against_doubles(gru, {{3, 3 * width}, {3, 3 * width}, {3, width}}) < 1e-5);
  CHECK(error_against_doubles(norm, {{70, 3 * width}, {3 * width}, {3 * width}}) < 1e-5);
}

TEST_CASE("Bilinear pooling agrees with its padded form over two steps, with and without a mask") {
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t head = GENERATE(4, 36), heads = 3, width = head * heads;
  const auto steps = [&](const std::vector<at::Tensor>& x, at::ScalarType products) {
    const kernels::BilinearPooling pooling({x[0], {0, 1, 51, 56, 58}}, {x[1], x[2], x[3]}, products);
    const at::Tensor mask = at::rand({4, width / 2}).gt(0.3).to(x[0].dtype()) * 1.5;
    const auto first = pooling(x[4], std::vector<std::int64_t>{1, 0, 1, 2}, mask);
    const auto second = pooling(first.mixed.slice(0, 0, 2).repeat({1, 2}), std::vector<std::int64_t>{2, 1});
    return at::cat({first.mixed.flatten(), first.pooled.flatten(), second.mixed.flatten()});
  };
  CHECK(error_against_doubles(steps,
                              {{58, 2 * width}, {head / 2, head}, {head / 2}, {head / 2}, {4, 2 * width}},
                              dtype) < (dtype == at::kFloat ? 1e-5 : 6e-2));
}

TEST_CASE("Step order puts the longest sequence first, and is undone exactly") {
  const Ragged sequences{at::arange(6), {0, 1, 4, 6}};
  const StepOrder steps(sequences);
  const at::Tensor arranged = steps.arrange(sequences.rows);
  CHECK(steps.sizes == std::vector<std::int64_t>{3, 2, 1});
  CHECK(at::equal(arranged, at::tensor({1L, 4L, 0L, 2L, 5L, 3L})));
  CHECK(at::equal(steps.last_rows(arranged), at::tensor({0L, 3L, 5L})));
  CHECK(at::equal(steps.restore(arranged), sequences.rows));
}
