#include <catch2/catch_test_macros.hpp>

#include <vtx/losses/cross_entropy.hpp>

#include "support/tensors.hpp"

using namespace vtx;

static_assert(!CaptionLoss<Fixed<4>>);

TEST_CASE("The professional loss and its gradient have the values worked by hand") {
  const at::Tensor losses = at::tensor({1.0F, 2.0F, 3.0F}).requires_grad_();
  const at::Tensor lengths = at::tensor({8.0F, 6.0F, 12.0F});
  ProfessionalOptions options{.gamma = 0.8, .mean_length = 8};
  at::Tensor gradient = at::tensor({0.93163F, 0.10663F, -0.03825F});
  SECTION("through the weights") {}
  SECTION("or, detached, the weights themselves") {
    options.detach = true;
    gradient = at::tensor({0.70556F, 0.21924F, 0.07520F});
  }
  const at::Tensor loss = professional_loss({losses, {0, 3}}, lengths, options);
  loss.backward();
  CHECK(std::abs(loss.item<double>() - 1.36964) < 1e-5);
  CHECK(test::distance(losses.grad(), gradient) < 1e-5);
}

TEST_CASE("A clip with fewer captions is masked, and one caption has all the weight") {
  const at::Tensor loss = professional_loss({at::tensor({5.0F, 1.0F, 2.0F, 3.0F}), {0, 1, 4}},
                                            at::tensor({20.0F, 8.0F, 6.0F, 12.0F}), {});
  CHECK(std::abs(loss.item<double>() - (5 + 1.36964) / 2) < 1e-5);
}
