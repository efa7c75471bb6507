#include <catch2/catch_test_macros.hpp>

#include <vtx/models/caption_memory.hpp>

#include "support/tensors.hpp"

using namespace vtx;

TEST_CASE("A caption memory mixes its clips' word shares by signed weights, and stops at zero") {
  // Columns: the end, the unknown word, "cat", "dog" and "runs".
  const CaptionMemory memory({{"cat runs", "cat naps"}, {"dog"}}, Vocabulary({"cat", "dog", "runs"}), 1);
  const at::Tensor cats = at::tensor({2.0F, 1.0F, 2.0F, 0.0F, 1.0F}) / 6;
  const at::Tensor dogs = at::tensor({1.0F, 0.0F, 0.0F, 1.0F, 0.0F}) / 2;
  CHECK(test::distance(memory.usual_shares()[0], (cats + dogs) / 2) < 1e-6);

  const at::Tensor shares = memory.word_shares(at::tensor({0.0F, 1.0F, 1.5F, -0.5F}).view({2, 2}));
  CHECK(test::distance(shares[0], dogs) < 1e-6);
  CHECK(test::distance(shares[1], at::tensor({1.0F, 1.0F, 2.0F, 0.0F, 1.0F}) / 4) < 1e-6);
}
