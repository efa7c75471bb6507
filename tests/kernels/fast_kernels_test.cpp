#include <cmath>
#include <limits>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/utils.h>

#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/int8.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/kernels/token_merging.hpp>

#include "support/tensors.hpp"

using namespace vtx;
using test::distance;

TEST_CASE("Merging averages the best matched tokens by size, and spares the class token") {
  // The class token matches token 1 exactly; 4 matches 1 better than 2 matches 3.
  const at::Tensor keys =
      at::tensor({1.0F, 0.0F, 1.0F, 0.0F, 1.0F, 2.0F, 0.0F, 1.0F, 9.0F, 1.0F}).view({1, 5, 1, 2});
  const kernels::SizedTokens tokens{at::tensor({0.0F, 10.0F, 20.0F, 30.0F, 50.0F}).view({1, 5, 1}),
                                    at::tensor({1.0F, 3.0F, 1.0F, 1.0F, 1.0F}).view({1, 5})};
  for (const auto merge : {kernels::merge_tokens, kernels::plain::merge_tokens}) {
    const auto one = merge(tokens, keys, 1), two = merge(tokens, keys, 2);
    CHECK(distance(one.values.flatten(), at::tensor({0, 20, 20, 30})) == 0);
    CHECK(distance(one.sizes.flatten(), at::tensor({1, 4, 1, 1})) == 0);
    CHECK(distance(two.values.flatten(), at::tensor({0, 20, 25})) == 0);
    CHECK(distance(two.sizes.flatten(), at::tensor({1, 4, 2})) == 0);
  }
  CHECK_THROWS(kernels::merge_tokens(tokens, keys, 3));
}

TEST_CASE("Two small tokens merge before two large ones that are a little more alike") {
  // 1 − cos is 0.019 for tokens 1 and 2, and 0.030 for 3 and 4.
  const at::Tensor keys =
      at::tensor({1.0F, 1.0F, 1.0F, 0.0F, 5.0F, 1.0F, 0.0F, 1.0F, 1.0F, 4.0F}).view({1, 5, 1, 2});
  const kernels::SizedTokens tokens{at::zeros({1, 5, 1}),
                                    at::tensor({1.0F, 4.0F, 4.0F, 1.0F, 1.0F}).view({1, 5})};
  for (const auto merge : {kernels::merge_tokens, kernels::plain::merge_tokens})
    CHECK(distance(merge(tokens, keys, 1).sizes.flatten(), at::tensor({1, 4, 4, 2})) == 0);
}

TEST_CASE("Tuned merging equals the plain one") {
  at::manual_seed(1);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t length = GENERATE(3, 18, 197), head_size = GENERATE(6, 64);
  const at::Tensor keys = at::randn({3, length, 3, 2, head_size}).to(dtype).select(2, 1);
  const kernels::SizedTokens tokens{at::randn({3, length, 21}), at::randint(1, 5, {3, length}, at::kFloat)};
  for (const std::int64_t removed : {std::int64_t{1}, (length - 1) / 2}) {
    CAPTURE(dtype, length, head_size, removed);
    const auto tuned = kernels::merge_tokens(tokens, keys, removed),
               plain = kernels::plain::merge_tokens(tokens, keys, removed);
    CHECK(distance(tuned.values, plain.values) < 1e-5);
    CHECK(distance(tuned.sizes, plain.sizes) == 0);
  }
}

namespace {

double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  return ((found.to(at::kFloat) - expected).norm() / expected.norm()).item<double>();
}

at::Tensor int8_linear(const at::Tensor& x, const at::Tensor& weight) {
  kernels::PackedWeights packed;
  return kernels::linear(x, weight, {}, packed, {.widen = true, .int8 = true});
}

}  // namespace

TEST_CASE("The tuned int8 layer equals the plain one, and is near the exact one") {
  using kernels::Activation;
  at::manual_seed(2);
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const std::int64_t rows = GENERATE(1, 200), in = GENERATE(37, 192), out = 70;
  const at::Tensor x = at::randn({rows, in}).to(dtype), bias = at::randn({out}),
                   weight = 2 * at::randn({out, in}) / std::sqrt(static_cast<double>(in));
  kernels::PackedWeights packed;
  const auto check = [&](kernels::LinearOptions options) {
    CAPTURE(dtype, rows, in, options.activation);
    options.widen = true;
    const at::Tensor exact = kernels::plain::linear(x.to(at::kFloat), weight, bias, options);
    options.int8 = true;
    const at::Tensor plain = kernels::plain::linear(x, weight, bias, options),
                     tuned = kernels::linear(x, weight, bias, packed, options);
    CHECK(relative_error(tuned, plain) < 1e-3);  // a value half-way between two levels may go either way
    CHECK(relative_error(tuned, exact) > 1e-3);
    CHECK(relative_error(tuned, exact) < 3e-2);
  };
  for (const auto activation :
       {Activation::none, Activation::gelu, Activation::quick_gelu, Activation::relu, Activation::tanh})
    check({.activation = activation});
  check({.gain = at::rand({out}) + 0.5, .residual = at::randn({rows, out})});
}

TEST_CASE("An outlier channel leaves int8 its precision in the others") {
  at::manual_seed(3);
  const at::Tensor x = at::randn({50, 768}), weight = at::randn({64, 768});
  x.select(1, 187).fill_(60);
  weight.select(1, 187).zero_();
  const at::Tensor exact = at::linear(x, weight), step = x.abs().amax(1, true) / 127;
  CHECK(relative_error(at::linear((x / step).round() * step, weight), exact) > 0.12);
  const bool narrow = kernels::int8::fastest_sums() == kernels::int8::Sums::narrow;
  CHECK(relative_error(int8_linear(x, weight), exact) < (narrow ? 0.055 : 0.035));
}

TEST_CASE("int8 sums do not saturate when every value is at the limit") {
  // The rotation spreads a lone channel evenly.
  const at::Tensor x = at::eye(64).repeat({1, 8});
  CHECK(distance(int8_linear(x, x), 8 * at::eye(64)) < 1e-4);
}

#ifdef VTX_WITH_KERNELS
TEST_CASE("Sums in 16 bits do not overflow, even for a row times itself") {
  using kernels::int8::Sums;
  at::manual_seed(6);
  // Lone channels rotate to the longest runs that there are.
  const at::Tensor x = at::cat({at::eye(64).repeat({1, 3}), at::randn({35, 192}) / 8}),
                   out = at::empty({99, 99});
  kernels::int8::multiply(x, *kernels::int8::pack(x, Sums::narrow), out);
  CHECK(distance(out, kernels::int8::plain::product(x, x, Sums::narrow)) < 0.01);
  CHECK(distance(out, at::linear(x, x)) < 0.15);
}
#endif

TEST_CASE("A row's int8 result is the same in any batch, and zero and NaN stay what they are") {
  at::manual_seed(4);
  const at::Tensor x = at::randn({400, 100}), weight = at::randn({48, 100});
  x[7].zero_();
  x[8][99] = std::numeric_limits<float>::quiet_NaN();
  const at::Tensor all = int8_linear(x, weight);
  CHECK(at::equal(all.slice(0, 190, 195), int8_linear(x.slice(0, 190, 195), weight)));
  CHECK(at::equal(all[7], at::zeros({48})));
  CHECK(all[8].isnan().all().item<bool>());
}

TEST_CASE("Weights that are being trained are never rounded") {
  const at::Tensor x = at::randn({5, 64}), weight = at::randn({8, 64}).requires_grad_();
  const at::NoGradGuard no_gradients;
  CHECK(distance(int8_linear(x, weight), at::linear(x, weight)) < 1e-4);
}

TEST_CASE("Proportional attention treats a key as so many copies") {
  at::manual_seed(5);
  const Ragged queries = test::random_sequences({7, 2}, 32), keys = test::random_sequences({19, 3}, 32);
  const at::Tensor values = at::randn({22, 32}), sizes = at::randint(1, 5, {22}, at::kLong);
  const Ragged copies{
      keys.rows.repeat_interleave(sizes, 0),
      {0, sizes.slice(0, 0, 19).sum().item<std::int64_t>(), sizes.sum().item<std::int64_t>()}};
  const at::Tensor expected =
      kernels::plain::attention(queries, copies, values.repeat_interleave(sizes, 0), 2, false);
  for (const auto attend : {kernels::proportional_attention, kernels::plain::proportional_attention})
    CHECK(distance(attend(queries, keys, values, 2, sizes.to(at::kFloat)), expected) < 1e-5);
}

TEST_CASE("The merge schedule shares out evenly what can be merged") {
  using Counts = std::vector<std::int64_t>;
  CHECK(kernels::merge_schedule(197, 12, 0) == Counts{14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 0});
  CHECK(kernels::merge_schedule(257, 12, 4) == Counts{0, 0, 0, 0, 28, 28, 28, 28, 28, 28, 28, 0});
  CHECK(kernels::merge_schedule(101, 2, 0) == Counts{50, 0});
  CHECK(kernels::merge_schedule(50, 12, 4).empty());
  CHECK(kernels::merge_schedule(197, 1, 0).empty());
}
