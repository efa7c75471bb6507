#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/losses/multi_grained.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace vtx;
using test::distance;

static_assert(RetrievalLoss<Contrastive<MultiGrained>> && !RetrievalLoss<MultiGrained>);
static_assert(!SimilarityPolicy<Similarity> && !SimilarityPolicy<Module>);

TEST_CASE("The word-frame term has its check value") {
  // Frames are two axes and words are the rows of C. The sentence and clip are at right angles to all of
  // them, so the other three terms are zero.
  const at::Tensor axes = at::eye(4);
  const at::Tensor words =
      at::mm(at::tensor({.30F, .29F, .28F, .31F, .10F, .20F}).view({3, 2}), axes.slice(0, 0, 2));
  const at::Tensor score = MultiGrained({4, 32, 12, {}})
                               .forward({axes.slice(0, 2, 3), {words, {0, 3}}},
                                        {axes.slice(0, 3, 4), {axes.slice(0, 0, 2), {0, 2}}}, at::kFloat);
  CHECK(std::abs(4 * score.item<double>() - 0.3053715) < 2e-7);
}

TEST_CASE("X-CLIP's scores, loss and gradients match a pair-by-pair PyTorch version") {
  const TensorMap expected = read_tensors(test::fixture("xclip.safetensors")).tensors;
  const MultiGrained similarity({24, 7, 5, {}});
  TensorMap leaves = state_of(similarity);
  REQUIRE(leaves.size() == 8);
  restore(leaves, expected, "the fixture");
  for (const char* name : {"sentences", "words", "clips", "frames"})
    leaves[name] = expected.at(name).clone().requires_grad_();

  const at::Tensor scores =
      similarity.forward({leaves["sentences"], {leaves["words"], {0, 6, 7, 10, 17, 19}}},
                         {leaves["clips"], {leaves["frames"], {0, 2, 6, 7}}}, at::kFloat);
  const at::Tensor loss = symmetric_contrastive_loss(10 * scores, at::tensor({0, 1, 1, 2, 0}, at::kLong));
  loss.backward();
  CHECK(distance(scores, expected.at("scores")) < 1e-6);
  CHECK(distance(loss, expected.at("loss")) < 1e-5);
  for (const auto& [name, leaf] : leaves) {
    CAPTURE(name);
    CHECK(distance(leaf.grad(), expected.at(name + ".grad")) < 1e-5);
  }
}

TEST_CASE("With one caption a clip, the loss is CLIP's") {
  at::manual_seed(1);
  const at::Tensor logits = 5 * at::randn({6, 6}), diagonal = at::arange(6);
  CHECK(distance(symmetric_contrastive_loss(logits, diagonal),
                 (at::cross_entropy_loss(logits, diagonal) + at::cross_entropy_loss(logits.t(), diagonal)) /
                     2) < 1e-5);
  CHECK(symmetric_contrastive_loss(at::ones({3, 1}), at::zeros({3}, at::kLong)).item<double>() == 0);
}

TEMPLATE_TEST_CASE("A pair's score does not depend on the rest of the batch", "", Cosine, MultiGrained) {
  at::manual_seed(2);
  const auto draw = [](const std::vector<std::int64_t>& lengths) {
    const Ragged parts = test::random_sequences(lengths, 16);
    return Encoded{unit_length(parts.means()), parts.with(unit_length(parts.rows))};
  };
  const Encoded texts = draw({1, 32, 5}), clips = draw({12, 1, 4, 4});
  const TestType similarity({16, 32, 12, {}});
  const at::Tensor all = similarity.forward(texts, clips, at::kFloat);
  for (int text = 0; text < 3; ++text) {
    for (int clip = 0; clip < 4; ++clip) {
      CHECK(distance(similarity.forward(texts.slice(text, text + 1), clips.slice(clip, clip + 1),
                                        at::kFloat)[0][0],
                     all[text][clip]) < 1e-5);
    }
  }
  CHECK(distance(similarity.forward(texts, clips, at::kBFloat16), all) < 1e-2);
}
