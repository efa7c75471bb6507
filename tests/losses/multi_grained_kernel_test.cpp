#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/losses/multi_grained.hpp>

#include "support/tensors.hpp"

using namespace vtx;

TEST_CASE("The tuned multi-grained score equals the plain one, whatever the other pairs are") {
  const auto [width, most_words, most_frames, texts, clips] = GENERATE(table<int, int, int, int, int>(
      {{1, 1, 1, 1, 1}, {33, 7, 5, 601, 35}, {64, 32, 12, 9, 70}, {16, 130, 17, 3, 3}}));
  CAPTURE(width);
  at::manual_seed(3);
  Random random{3};
  const auto draw = [&](int count, int longest) {
    std::vector<std::int64_t> lengths(count, longest);
    for (int i = 1; i < count; i += 2) lengths[i] = 1 + static_cast<std::int64_t>(random.below(longest));
    const Ragged parts = test::random_sequences(lengths, width);
    return Encoded{unit_length(parts.means()), parts.with(unit_length(parts.rows))};
  };
  const Encoded queries = draw(texts, most_words), gallery = draw(clips, most_frames);
  const MultiGrained similarity({width, most_words, most_frames, {}});
  const at::NoGradGuard no_gradients;
  for (const at::Tensor& matrix : similarity.parameters()) matrix.add_(0.02 * at::randn_like(matrix));

  const at::Tensor plain = similarity.forward(queries, gallery, at::kFloat);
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
