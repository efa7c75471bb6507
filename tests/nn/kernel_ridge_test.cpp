#include <catch2/catch_test_macros.hpp>

#include <vtx/core/error.hpp>
#include <vtx/nn/kernel_ridge.hpp>

#include "support/tensors.hpp"

using namespace vtx;

TEST_CASE("Kernel ridge weights solve their equations, and held-out ones those without the example") {
  at::manual_seed(0);
  const at::Tensor examples = at::randn({9, 5}) + 3, rows = at::randn({4, 5}) + 3;
  const auto solved = [&](const at::Tensor& kept, const at::Tensor& queries) {
    const auto kernel = [&](const at::Tensor& other) {
      return 1 +
             (at::cosine_similarity(kept.unsqueeze(1) - examples.mean(0), other - examples.mean(0), 2) - 1)
                 .exp();
    };
    return at::linalg_solve(kernel(kept) + 0.3 * at::eye(kept.size(0)), kernel(queries)).t();
  };
  KernelRidge regression(9, 5);
  regression.fit(examples, 0.3);
  CHECK(test::distance(regression.weights(rows), solved(examples, rows)) < 1e-5);
  const at::Tensor first = regression.held_out_weights().slice(0, 0, 1);
  CHECK(first[0][0].item<float>() == 0);
  CHECK(test::distance(first.slice(1, 1), solved(examples.slice(0, 1), examples.slice(0, 0, 1))) < 1e-5);
}

TEST_CASE("Kernel ridge takes a single example, and refuses more than its limit") {
  KernelRidge regression(1, 2);
  regression.fit(at::ones({1, 2}), 0.3);
  CHECK(regression.weights(at::zeros({1, 2})).item<float>() > 0);
  CHECK_THROWS_AS(KernelRidge(KernelRidge::max_examples + 1, 2), Error);
}
