#include <cmath>
#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/utils.h>

#include <vtx/kernels/int8.hpp>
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
