#include <array>
#include <span>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/losses/embedding_losses.hpp>
#include <vtx/models/video_tags.hpp>
#include <vtx/models/w2vv_network.hpp>
#include <vtx/nn/kmeans.hpp>
#include <vtx/nn/rms_prop.hpp>
#include <vtx/text/sentence_vocabulary.hpp>
#include <vtx/train/trainer.hpp>

#include "support/tensors.hpp"

using namespace vtx;
using test::distance;

namespace {

// LibTorch's own GRU on one sequence.
at::Tensor reference_gru(const at::Tensor& x, const at::Tensor& input, const at::Tensor& recurrent) {
  return std::get<0>(at::gru(x.unsqueeze(1), at::zeros({1, 1, recurrent.size(1)}), {input, recurrent}, false,
                             1, 0, false, false, false))
      .squeeze(1);
}

}  // namespace

TEST_CASE("The sentence encoder is one layer on word counts, mean vectors and LibTorch's GRU") {
  const bool averages = GENERATE(false, true);
  const std::int64_t h = GENERATE(16, 5);  // whole vectors, and part of one
  // Ids 2 to 4 are frequent content words, 5 is a function word and 6 is rare.
  const at::Tensor vectors = at::randn({7, 4});
  const MultiScaleEncoder encoder({multi_scale, 3, 4, 4, h, 6, averages}, vectors, at::kFloat, Random{0});
  const TensorMap state = state_of(encoder);
  const auto expected = [&](const std::vector<std::int64_t>& read, const at::Tensor& mean,
                            const std::vector<float>& counts) {
    const at::Tensor states = reference_gru(vectors.index_select(0, at::tensor(read)),
                                            state.at("gru_input.weight"), state.at("recurrent.weight"));
    return state.at("dense.weight").mv(at::cat({averages ? states.mean(0) : states[-1], mean})) +
           at::tensor(counts).matmul(state.at("bag"));
  };
  const at::Tensor found = encoder.forward({at::tensor({2L, 5L, 2L, 6L, 1L, 4L}), {0, 5, 5, 6}});
  CHECK(distance(found[0], expected({2, 5, 2, 1, 1}, (2 * vectors[2] + vectors[6]) / 3, {2, 0, 0})) < 1e-5);
  CHECK(distance(found[1], expected({1}, at::zeros({4}), {0, 0, 0})) < 1e-5);
  CHECK(distance(found[2], expected({4}, vectors[4], {0, 0, 1})) < 1e-5);
}

TEST_CASE("The sentence GRU has LibTorch's gradient, and a sentence's dropout does not depend on its batch") {
  const at::Tensor vectors = at::randn({7, 4});
  const MultiScaleEncoder encoder({{.gru = true}, 5, 5, 4, 16, 6}, vectors, at::kFloat, Random{0});
  const TensorMap state = state_of(encoder);
  const Ragged sentences{at::tensor({2L, 3L, 4L, 5L, 6L, 2L, 6L, 3L, 3L}), {0, 2, 6, 9}};
  encoder.forward(sentences).square().sum().backward();
  const at::Tensor recurrent = state.at("recurrent.weight").detach().clone().requires_grad_();
  for (std::int64_t i = 0; i < sentences.size(); ++i) {
    const at::Tensor states = reference_gru(vectors.index_select(0, sentences.slice(i, i + 1).rows),
                                            state.at("gru_input.weight").detach(), recurrent);
    state.at("dense.weight").detach().mv(states[-1]).square().sum().backward();
  }
  CHECK(distance(encoder.named_parameters()["recurrent.weight"].grad(), recurrent.grad()) < 1e-5);

  const std::array keys{Random{1}, Random{2}, Random{3}};
  const at::Tensor together = encoder.forward(sentences, {0.5, keys});
  CHECK(distance(together[2], encoder.forward(sentences.slice(2, 3), {0.5, std::span(keys).last(1)})[0]) <
        1e-5);
  CHECK(distance(together, encoder.forward(sentences)) > 1e-2);
}

TEST_CASE("A sentence vocabulary keeps letters beyond ASCII, and orders its words by their use") {
  const std::vector<std::string> captions{"kucing di kafé", "kucing di rumah yang besar", "Kafé"};
  const SentenceVocabulary found = sentence_vocabulary(captions, "id", 2);
  CHECK(found.words == Words{"kafé", "kucing", "di", "besar", "rumah"});
  CHECK(found.frequent_content == 2);
  CHECK(found.frequent == 3);
  CHECK(sentence_vocabulary(captions, "id", 9).frequent_content == 4);
}

TEST_CASE("Signed features are centred, and others keep the paper's last ReLU") {
  const bool rectified = GENERATE(false, true);
  W2vvNetwork network({{{.bag = true}, 3, 3, 1, 1, 8}, 6, false, rectified}, at::zeros({5, 1}), at::kFloat,
                      Random{0});
  const std::array blocks{at::rand({9, 4}), 50 * at::rand({9, 2})};
  network.scale_on(blocks, std::array{1.0, 2.0});
  const at::Tensor clips = network.clip_vectors(at::cat(blocks, 1));
  CHECK(distance(clips.slice(1, 4).square().sum(1).mean(), at::scalar_tensor(4)) < 1e-4);
  CHECK(distance(clips.square().mean(), at::scalar_tensor(1)) < 1e-4);
  CHECK((clips.mean(0).abs().max().item<double>() > 1e-4) == rectified);
  CHECK((network.sentence_vectors({at::tensor({2L, 3L}), {0, 1, 2}}).min().item<double>() >= 0) == rectified);
}

TEST_CASE("The ranking loss counts each sentence's closest wrong clip") {
  const at::Tensor sentences =
      at::tensor({3.0F, 4.0F, 0.0F, 0.0F, 2.0F, 0.0F, 2.0F, 2.0F, 1.0F}).view({3, 3});
  const double expected = (0.2 + 0.8 - 0.6) + 0 + (0.2 + 2.0 / 3 - 1.0 / 3);
  CHECK(distance(HardestNegative<>::loss(sentences, 5 * at::eye(3)), at::scalar_tensor(expected)) < 1e-6);
  CHECK(HardestNegative<>::loss(-at::ones({1, 2}), at::ones({1, 2})).item<double>() == 0);
  STATIC_CHECK(!EmbeddingLoss<int>);
}

TEST_CASE("RMSprop follows its formula, also for a gradient of a few rows") {
  const bool sparse = GENERATE(false, true);
  const at::Tensor table = at::randn({4, 19}).requires_grad_();
  at::Tensor expected = table.detach().clone(), squares = at::zeros_like(expected);
  RmsProp optimizer({{{{"table", table}}, 0.1}});
  for (std::int64_t step = 0; const std::int64_t row : {0, 2, 2, 0}) {
    at::embedding(table, at::tensor({row}), -1, false, sparse).square().sum().backward();
    const at::Tensor gradient = table.grad().to_dense();
    squares = 0.9 * squares + 0.1 * gradient.square();
    expected -= 0.1 * gradient / (squares.sqrt() + 1e-6);
    optimizer.update(step++, 1);
    optimizer.clear_gradients();
    CHECK(distance(table, expected) < 1e-5);
  }
}

TEST_CASE("The rate is halved on a plateau, once it has served its epochs") {
  const auto factors = [](const Adaptation& adapt) {
    std::vector<EpochRecord> history;
    std::vector<double> all;
    for (const int score : {1, 1, 2, 2, 2, 2, 2, 3}) {
      history.push_back({.validation = {{"score", score}}});
      all.push_back(adapt(history));
    }
    return all;
  };
  CHECK(factors(halve_on_plateau("score", 1, 3)) == std::vector<double>{1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25});
  CHECK(factors(halve_on_plateau("score", 3, 3)) == std::vector<double>{1, 1, 1, 1, 1, 0.5, 0.5, 0.5});
  CHECK(factors(halve_on_plateau("score", 9, 3, 0.5))[2] == 0.125);
}

TEST_CASE("k-means ends with each centre at the mean of the points nearest to it") {
  const at::Tensor points = random_normal({600, 3}, Random{0}), centres = k_means(points, 4, Random{1}, 200);
  const at::Tensor nearest = at::cdist(points, centres).argmin(1);
  CHECK(nearest_centres(points, centres).equal(nearest));
  for (std::int64_t k = 0; k < 4; ++k)
    CHECK(distance(points.index({nearest == k}).mean(0), centres[k]) < 1e-5);
  CHECK(k_means(at::ones({5, 2}), 3, Random{0}).equal(at::ones({3, 2})));
  CHECK_THROWS_AS(k_means(points, 601, Random{0}), Error);
}

TEST_CASE("Tags sum their classes, and count their neighbours' votes above chance") {
  const auto matrix = [](const std::vector<float>& values, std::int64_t rows) {
    return at::tensor(values).view({rows, -1});
  };
  const at::Tensor clips = unit_length(matrix({1, 0, 1, 0.2, 1, 0.5, 0, 1}, 4));
  const VideoTags tags({{"kucing", "bola", "orang"}, {.classifier = true, .neighbours = true}, 2},
                       {.word_of_class = at::tensor({1L, -1L, 1L, 0L}),
                        .clips = clips,
                        .labels = matrix({1, 0, 1, 1, 1, 1, 0, 0, 1, 0, 0, 1}, 4)});
  const SourceFeatures features{{clips}, matrix({0.1, 0.2, 0.3, 0.4}, 1).expand({4, 4})};
  const at::Tensor found = tags.by_source(features);
  CHECK(distance(found[0][0], at::tensor({0.4F, 0.4F, 0.0F})) < 1e-6);
  // Clips 0 and 1 give 2, 1 and 2 votes, where chance gives 1, 0.5 and 2. Clips 1 and 2 give 1, 1 and 2.
  CHECK(distance(found[1][0], at::tensor({1.0F, 0.5F, 0.0F})) < 1e-6);
  CHECK(distance(tags.by_source(features, true)[1][0], at::tensor({0.0F, 1.0F, 0.0F})) < 1e-6);
  const at::Tensor shares = tags.shares(std::vector<std::string>{"Kucing dan bola, bola", "tidak ada"});
  CHECK(distance(shares.mv(found[1][0]), at::tensor({0.75F, 0.0F})) < 1e-6);
}
