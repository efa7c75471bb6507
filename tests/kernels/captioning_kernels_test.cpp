#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/csrc/autograd/autograd.h>
#include <torch/utils.h>

#include <vtx/kernels/row_product.hpp>
#include <vtx/kernels/semantic_gru.hpp>
#include <vtx/kernels/word_table.hpp>

#include "support/tensors.hpp"

using namespace vtx;

namespace {

// Checks the result and every gradient against the plain form in fp32, relative to the largest value.
void check_with_gradients(const at::Tensor& tuned, const at::Tensor& plain,
                          const std::vector<at::Tensor>& inputs, at::ScalarType dtype) {
  const at::Tensor upstream = at::randn(plain.sizes());
  auto found = torch::autograd::grad({tuned}, inputs, {upstream});
  auto expected = torch::autograd::grad({plain}, inputs, {upstream});
  found.push_back(tuned);
  expected.push_back(plain);
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(i);
    const auto largest = expected[i].abs().max().item<double>();
    CHECK(test::distance(found[i], expected[i]) <= (dtype == at::kFloat ? 2e-5 : 4e-2) * largest);
  }
}

at::Tensor random_leaf(at::IntArrayRef shape, double scale = 1) {
  return (at::randn(shape) * scale).requires_grad_();
}

}  // namespace

TEST_CASE("The row product and its gradients equal the plain ones") {
  at::manual_seed(1);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t rows = GENERATE(1, 5, 261), in = GENERATE(3, 131), out = GENERATE(2, 48, 150);
  const bool transposed = GENERATE(false, true);
  CAPTURE(dtype, rows, in, out, transposed);
  const at::Tensor x = random_leaf({rows, in});
  const at::Tensor weight = transposed ? random_leaf({out, in}).t() : random_leaf({in, out});
  check_with_gradients(kernels::row_product(x, weight, dtype), x.mm(weight), {x, weight}, dtype);
  const at::Tensor mask = (at::rand({rows, in}) < 0.5) * 2.0;
  check_with_gradients(kernels::row_product(x, weight, dtype, mask), (x * mask).mm(weight), {x, weight},
                       dtype);
}

TEST_CASE("The fused cross-entropy and its gradient equal the plain ones") {
  at::manual_seed(2);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t rows = GENERATE(1, 301), words = GENERATE(5, 256, 777), width = GENERATE(7, 300);
  CAPTURE(dtype, rows, words, width);
  const at::Tensor vectors = at::randn({words, width}),
                   queries = random_leaf({rows, width}, 2 / std::sqrt(width));
  const at::Tensor targets = at::randint(words, {rows}, at::kLong);
  const kernels::WordTable table(vectors, dtype);
  check_with_gradients(table.cross_entropy(queries, targets),
                       kernels::plain::word_cross_entropy(queries, vectors, targets, at::kFloat), {queries},
                       dtype);
  const kernels::WordBias bias{3 * at::randn({4, words}), at::randint(4, {rows}, at::kLong)};
  check_with_gradients(table.cross_entropy(queries, targets, bias),
                       kernels::plain::word_cross_entropy(queries, vectors, targets, at::kFloat, bias),
                       {queries}, dtype);
  CHECK(test::distance(table.logits(queries), queries.mm(vectors.t())) < (dtype == at::kFloat ? 1e-4 : 0.2));
}

TEST_CASE("The fused cross-entropy takes logits of any size, and refuses an unknown target") {
  const at::Tensor vectors = at::linspace(-1, 1, 600).unsqueeze(1), targets = at::tensor({0L, 0L});
  const kernels::WordTable table(vectors, at::kFloat);
  const at::Tensor queries = at::tensor({1e5F, -1e5F}).unsqueeze(1);
  CHECK(test::distance(table.cross_entropy(queries, targets), at::tensor({2e5F, 0.0F})) < 0.1);
  CHECK_THROWS(table.cross_entropy(queries, targets + 600));
}

TEST_CASE("The fused GRU and all its gradients equal the plain ones") {
  at::manual_seed(3);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t n = GENERATE(1, 53), factor = GENERATE(16, 80), hidden = GENERATE(32, 144);
  CAPTURE(dtype, n, factor, hidden);
  std::vector<std::int64_t> lengths(n);
  for (std::int64_t i = 0; i < n; ++i) lengths[i] = 1 + (i * 5 + 3) % 7;
  const Ragged inputs = test::random_sequences(lengths, hidden);
  inputs.rows.requires_grad_();
  const at::Tensor state = random_leaf({n, hidden}, 0.5);
  const kernels::GruContext context{random_leaf({n, 6, factor}), random_leaf({n, 3, hidden}),
                                    (at::rand({n, 6, hidden}) < 0.5) * 2.0};
  const kernels::GruWeights weights{random_leaf({6, hidden, factor}, 0.1),
                                    random_leaf({6, factor, hidden}, 0.1), random_leaf({3, hidden}),
                                    random_leaf({3, hidden})};
  check_with_gradients(kernels::semantic_gru(inputs, state, context, weights, dtype),
                       kernels::plain::semantic_gru(inputs, state, context, weights, at::kFloat),
                       {inputs.rows, state, context.factors, context.video, weights.down, weights.up,
                        weights.gain, weights.bias},
                       dtype);
}
