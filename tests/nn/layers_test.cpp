#include <catch2/catch_test_macros.hpp>
#include <torch/optim/adamw.h>

#include <vtx/nn/layers.hpp>
#include <vtx/nn/optimizer.hpp>

#include "support/tensors.hpp"

using namespace vtx;

TEST_CASE("AdamW follows LibTorch's, and packed weights follow it") {
  RandomWeights weights({1});
  Linear ours(weights, "layer", 5, 3), theirs(weights, "layer", 5, 3);
  make_trainable(ours);
  make_trainable(theirs);
  AdamW optimizer({{state_of(ours), 0.02, 0.1}});
  torch::optim::AdamW reference(theirs.parameters(), torch::optim::AdamWOptions(0.01).weight_decay(0.1));
  const at::Tensor x = random_normal({4, 5}, {2});
  for (int step = 0; step < 5; ++step) {
    for (const Linear* layer : {&ours, &theirs}) (layer->forward(x) - 1).square().sum().backward();
    optimizer.update(step, 0.5);
    optimizer.clear_gradients();
    reference.step();
    reference.zero_grad();
    const at::NoGradGuard no_gradients;
    CHECK(test::distance(ours.forward(x), at::linear(x, theirs.weight(), theirs.bias())) < 1e-6);
  }
}

TEST_CASE("Clipping scales all gradients by their joint norm") {
  const at::Tensor a = at::zeros({1}).requires_grad_(), b = at::zeros({1}).requires_grad_();
  (3 * a + 4 * b).backward();
  AdamW optimizer({{{{"a", a}}, 1}, {{{"b", b}}, 1}});
  CHECK(optimizer.clip_gradients(1).item<double>() == 5);
  optimizer.update(0, 1);
  const at::Tensor means = at::cat({optimizer.state().at("mean/a"), optimizer.state().at("mean/b")});
  CHECK(test::distance(means, 0.1 * at::tensor({0.6F, 0.8F})) < 1e-7);
}

TEST_CASE("The schedule warms up from zero and then joins the cosine") {
  const Schedule schedule = warmup_cosine(0.1);
  CHECK(schedule(0, 100) == 0);
  CHECK(schedule(5, 100) == 0.5);
  CHECK(std::abs(schedule(10, 100) - 0.9755) < 1e-4);
}

TEST_CASE("A sample's dropout mask depends on its key alone, and keeps the mean") {
  const std::vector<Random> keys{{1}, {2}, {3}};
  const at::Tensor masks = dropout_mask(keys, 20000, 0.25);
  CHECK(at::equal(dropout_mask(std::span(keys).last(1), 20000, 0.25)[0], masks[2]));
  CHECK(!at::equal(masks[0], masks[1]));
  CHECK(std::abs((masks == 0).to(at::kFloat).mean().item<double>() - 0.25) < 0.01);
  CHECK(std::abs(masks.mean().item<double>() - 1) < 0.01);
}
