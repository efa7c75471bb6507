#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <torch/csrc/autograd/autograd.h>

#include <vtx/losses/multi_grained.hpp>

#include "support/tensors.hpp"

using namespace vtx;

TEST_CASE("The tuned multi-grained score and gradients equal the plain ones, whatever the other pairs are") {
  const auto [width, most_words, most_frames, texts, clips] = GENERATE(table<int, int, int, int, int>(
      {{1, 1, 1, 1, 1}, {33, 7, 5, 601, 35}, {64, 32, 12, 9, 70}, {16, 130, 17, 3, 3}}));
  CAPTURE(width);
  at::manual_seed(3);
  Random random{3};
  const auto draw = [&](int count, int longest) {
    std::vector<std::int64_t> lengths(count, longest);
    for (int i = 1; i < count; i += 2) lengths[i] = 1 + static_cast<std::int64_t>(random.below(longest));
    const Ragged parts = test::random_sequences(lengths, width);
    return Encoded{unit_length(parts.means()), parts.with(unit_length(parts.rows).requires_grad_())};
  };
  const Encoded queries = draw(texts, most_words), gallery = draw(clips, most_frames);
  const MultiGrained similarity({width, most_words, most_frames, {}});
  for (const at::Tensor& matrix : similarity.parameters())
    matrix.detach().add_(0.02 * at::randn_like(matrix));
  const TensorMap state = state_of(similarity);
  const at::Tensor plain =
      kernels::plain::multi_grained({state.at("global"), state.at("word_clip"), state.at("sentence_frame"),
                                     state.at("local"), state.at("column_words"), state.at("row_summaries"),
                                     state.at("row_frames"), state.at("column_summaries")},
                                    queries.whole, queries.parts, gallery.whole, gallery.parts, at::kFloat);

  const at::Tensor trained = similarity.forward(queries, gallery, at::kFloat),
                   upstream = at::randn_like(plain);
  std::vector<at::Tensor> leaves = similarity.parameters();
  leaves.insert(leaves.end(), {queries.parts.rows, gallery.parts.rows});
  const auto wanted = torch::autograd::grad({plain}, leaves, {upstream}),
             found = torch::autograd::grad({trained}, leaves, {upstream});
  CHECK(test::distance(trained, plain) < 1e-5);
  for (std::size_t i = 0; i < leaves.size(); ++i)
    CHECK(test::distance(found[i], wanted[i]) < 1e-4 * (1 + wanted[i].abs().max().item<double>()));

  for (const auto& [dtype, tolerance] : {std::pair{at::kFloat, 1e-5}, {at::kBFloat16, 1e-2}}) {
    const at::Tensor tuned = similarity.scores(queries, gallery, dtype);
    CHECK(test::distance(tuned, plain) < tolerance);
#ifdef VTX_WITH_KERNELS
    CHECK(similarity.scores(queries.slice(texts / 2, texts), gallery.slice(clips / 2, clips / 2 + 1), dtype)
              .equal(tuned.slice(0, texts / 2).narrow(1, clips / 2, 1)));
#endif
    CHECK(similarity.scores(queries.slice(0, 0), gallery, dtype).sizes() == at::IntArrayRef({0, clips}));
    CHECK(similarity.scores(queries, gallery.slice(0, 0), dtype).sizes() == at::IntArrayRef({texts, 0}));
  }
}
