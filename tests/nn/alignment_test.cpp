#include <catch2/catch_test_macros.hpp>

#include <vtx/core/error.hpp>
#include <vtx/nn/token_bag.hpp>

#include "support/tensors.hpp"

using namespace vtx;

namespace {

at::Tensor covariance(const at::Tensor& a, const at::Tensor& b) {
  return (a - a.mean(0)).t().mm(b - b.mean(0)) / a.size(0);
}

}  // namespace

TEST_CASE("Without ridges, the alignment finds the canonical correlations that QR decompositions give") {
  at::manual_seed(0);
  const at::Tensor clips = at::randn({200, 6}) + 2;
  const at::Tensor texts = clips.mm(at::randn({6, 4})) + 3 * at::randn({200, 4}) - 1;
  const auto basis = [](const at::Tensor& rows) { return std::get<0>(at::linalg_qr(rows - rows.mean(0))); };
  const at::Tensor correlations = at::linalg_svdvals(basis(clips).t().mm(basis(texts)));

  const Alignment found = align(clips, {texts, at::arange(200), at::ones({200})},
                                {.clip_ridge = 0, .text_ridge = 0, .power = 0.5});
  const at::Tensor left = found.clips(clips), right = found.texts(texts);
  CHECK(left.mean(0).abs().max().item<float>() < 1e-4);
  CHECK(test::distance(covariance(left, left), correlations.diag()) < 1e-4);
  CHECK(test::distance(covariance(right, right), correlations.diag()) < 1e-4);
  CHECK(test::distance(covariance(left, right), correlations.square().diag()) < 1e-4);
}

TEST_CASE("A caption of weight 2 aligns as two captions do") {
  at::manual_seed(0);
  const at::Tensor clips = at::randn({10, 5}), texts = at::randn({30, 4}), owners = at::arange(30) % 10;
  const auto scores = [&](const CaptionVectors& captions) {
    const Alignment found = align(clips, captions);
    return found.texts(texts).mm(found.clips(clips).t());
  };
  const at::Tensor twice = at::cat({at::arange(30), at::arange(7)});
  const at::Tensor weighted = scores({texts, owners, at::bincount(twice).to(at::kFloat)});
  CHECK(test::distance(weighted, scores({texts.index({twice}), owners.index({twice}), at::ones({37})})) <
        1e-5);
  CHECK(test::distance(weighted, scores({texts, owners, at::ones({30})})) > 1e-3);
}

TEST_CASE("The alignment stays finite on constant features, and refuses a single clip") {
  const CaptionVectors captions{at::ones({2, 3}), at::arange(2), at::ones({2})};
  CHECK(align(at::ones({2, 4}), captions).texts(at::ones({1, 3})).isfinite().all().item<bool>());
  CHECK_THROWS_AS(align(at::ones({1, 4}), captions), Error);
}

TEST_CASE("A bag keeps the tokens that are common but not everywhere, weighted by their rarity") {
  // Token 9 is in all five documents, 4 in four, 2 in three and 7 in one.
  const Ragged texts{at::tensor({9L, 4L, 2L, 2L, 9L, 4L, 2L, 9L, 4L, 2L, 9L, 4L, 9L, 7L}),
                     {0, 4, 7, 10, 12, 14}};
  const TokenBag bag = TokenBag::fit(texts, at::arange(5), 100);
  CHECK(bag.ids.equal(at::tensor({2L, 4L})));
  const at::Tensor rarity = at::tensor({5.0F / 3, 5.0F / 4}).log(), rows = bag(texts).to_dense();
  CHECK(test::distance(rows[0], rarity / rarity.norm()) < 1e-6);
  CHECK(test::distance(rows.slice(0, 3), at::tensor({0, 1, 0, 0}).view({2, 2})) < 1e-6);
  CHECK(TokenBag::fit(texts, at::arange(5), 1).ids.equal(at::tensor({4L})));
}

TEST_CASE("Regression on vectors and sparse bags equals a dense ridge regression with a free bias") {
  at::manual_seed(0);
  const at::Tensor vectors = at::randn({40, 3}) + 1, bags = at::rand({40, 6}) * (at::rand({40, 6}) < 0.3);
  const at::Tensor targets = at::randn({40, 2}) + 5, weights = at::rand({40}) + 0.1;
  const at::Tensor design = at::cat({vectors, bags, at::ones({40, 1})}, 1), weighted = design.t() * weights;
  const at::Tensor penalty = at::cat({at::full({9}, 0.7), at::zeros({1})}).diag();
  const at::Tensor expected =
      design.mm(at::linalg_solve(weighted.mm(design) + penalty, weighted.mm(targets)));

  const TextFeatures texts{vectors, bags.to_sparse()};
  CHECK(test::distance(texts.through(regress(texts, targets, weights, 0.7)), expected) < 1e-4);
}
