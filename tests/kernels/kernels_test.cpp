#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/utils.h>

#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/product.hpp>

#include "support/tensors.hpp"

using namespace vtx;
using kernels::Activation;
using test::distance;

namespace {

// The references read the same rounded inputs in fp32, so bf16 differs by its weights' and result's rounding.
double tolerance(at::ScalarType dtype) { return dtype == at::kFloat ? 2e-5 : 4e-2; }

}  // namespace

TEST_CASE("The tuned linear layer equals the plain one") {
  at::manual_seed(1);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t rows = GENERATE(1, 7, 200), in = GENERATE(1, 37, 128), out = 70;
  CAPTURE(dtype, rows, in);
  const at::Tensor x = at::randn({rows, in}).to(dtype), bias = at::randn({out});
  const at::Tensor weight = at::randn({out, in}) / std::sqrt(4.0 * static_cast<double>(in));
  kernels::PackedWeights packed;

  for (const auto activation :
       {Activation::none, Activation::gelu, Activation::quick_gelu, Activation::relu, Activation::tanh}) {
    const at::Tensor y = kernels::linear(x, weight, bias, packed, {.activation = activation});
    CHECK(y.scalar_type() == dtype);
    CHECK(distance(y, kernels::plain::linear(x.to(at::kFloat), weight, bias, {.activation = activation})) <
          tolerance(dtype));
  }
  const at::Tensor gain = at::rand({out}), residual = at::randn({rows, out});
  const at::Tensor expected = at::linear(x.to(at::kFloat), weight) * gain + residual;
  CHECK(distance(kernels::linear(x, weight, {}, packed, {.gain = gain, .residual = residual}), expected) <
        tolerance(dtype));
}

TEST_CASE("Packed weights follow their source") {
  const at::Tensor x = at::ones({2, 3}), weight = at::ones({4, 3}), bias = at::zeros({4});
  kernels::PackedWeights packed;
  const auto output = [&] { return kernels::linear(x, weight, bias, packed)[0][0].item<float>(); };
  CHECK(output() == 3);
  weight.mul_(2);
  CHECK(output() == 6);
  bias.add_(1);
  CHECK(output() == 7);
  weight.set_data(at::zeros({4, 3}));
  CHECK(output() == 1);
}

TEST_CASE("The tuned product has the plain one's gradients, in any layout") {
  at::manual_seed(2);
  const bool transpose_a = GENERATE(false, true), transpose_b = GENERATE(false, true);
  const std::int64_t m = GENERATE(1, 9), k = GENERATE(1, 33), n = GENERATE(1, 20);
  const auto matrix = [](std::int64_t rows, std::int64_t columns, bool transposed) {
    return (transposed ? at::randn({columns, rows}).t() : at::randn({rows, columns})).requires_grad_();
  };
  const at::Tensor a = matrix(m, k, transpose_a), b = matrix(k, n, transpose_b), dy = at::randn({m, n});
  const at::Tensor y = kernels::matmul(a, b);
  y.backward(dy);
  CHECK(distance(y, at::mm(a, b)) < 2e-5);
  CHECK(distance(a.grad(), at::mm(dy, b.t())) < 2e-5);
  CHECK(distance(b.grad(), at::mm(a.t(), dy)) < 2e-5);
}

TEST_CASE("The tuned layer norm equals the plain one, also far from zero") {
  at::manual_seed(3);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t width = GENERATE(5, 32, 768);
  const at::Tensor x = at::randn({130, width}) + 30, gain = at::rand({width}), bias = at::randn({width});
  CHECK(distance(kernels::layer_norm(x, gain, bias, 1e-6, dtype),
                 kernels::plain::layer_norm(x, gain, bias, 1e-6, at::kFloat)) < 3 * tolerance(dtype));
}

TEST_CASE("Both attention back ends equal the textbook form on each sequence alone") {
  at::manual_seed(4);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t head_size = GENERATE(2, 24, 64), heads = 3, width = heads * head_size;
  const bool causal = GENERATE(false, true);
  CAPTURE(dtype, head_size, causal);
  Ragged all = test::random_sequences({197, 1, 16, 33, 6, 7}, 3 * width);
  all.rows = all.rows.to(dtype);
  const auto parts = all.rows.chunk(3, 1);

  std::vector<at::Tensor> expected;
  for (std::int64_t i = 0; i < all.size(); ++i) {
    const auto qkv =
        all.slice(i, i + 1).rows.to(at::kFloat).view({-1, 3, heads, head_size}).permute({1, 2, 0, 3});
    at::Tensor scores = at::matmul(qkv[0], qkv[1].mT()) / std::sqrt(head_size);
    if (causal) scores = scores + at::full_like(scores, -1e30).triu(1);
    expected.push_back(at::matmul(scores.softmax(-1), qkv[2]).transpose(0, 1).flatten(1));
  }
  for (const auto attend : {kernels::attention, kernels::plain::attention}) {
    CHECK(distance(attend(all.with(parts[0]), all.with(parts[1]), parts[2], heads, causal),
                   at::cat(expected)) < tolerance(dtype));
    const Ragged first_queries = Ragged::of_equal(all.with(parts[0]).first_rows().unsqueeze(1));
    CHECK(distance(attend(first_queries, all.with(parts[1]), parts[2], heads, causal),
                   Ragged::of(expected).first_rows()) < tolerance(dtype));
  }
}

TEST_CASE("Ragged sequences pad, select and average by their own lengths") {
  const Ragged ragged{at::arange(1, 7, at::kFloat).unsqueeze(1), {0, 2, 3, 6}};
  const auto holds = [](const at::Tensor& tensor, const std::vector<float>& values) {
    return distance(tensor.flatten(), at::tensor(values)) == 0;
  };
  CHECK(holds(ragged.padded(), {1, 2, 0, 3, 0, 0, 4, 5, 6}));
  CHECK(holds(ragged.mask(), {1, 1, 0, 1, 0, 0, 1, 1, 1}));
  CHECK(holds(ragged.unpad(ragged.padded()), {1, 2, 3, 4, 5, 6}));
  CHECK(holds(ragged.means(), {1.5, 3, 5}));
  CHECK(holds(ragged.positions(), {0, 1, 0, 0, 1, 2}));
  CHECK(holds(ragged.select(std::vector<std::int64_t>{2, 1, 2}).padded(), {4, 5, 6, 3, 0, 0, 4, 5, 6}));
  CHECK(holds(ragged.slice(1, 3).first_rows(), {3, 4}));
}
