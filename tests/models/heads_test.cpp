#include <numeric>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/encoders/clip_text.hpp>
#include <vtx/encoders/frame_lstm.hpp>
#include <vtx/encoders/frame_transformer.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/encoders/padding.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/losses/tight_transformer.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/samplers/one_per_second.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"

using namespace vtx;

static_assert(!TemporalPolicy<LstmCell> && !TemporalPolicy<TightTransformer>);
static_assert(!SimilarityPolicy<MultiGrainedScore> && !SimilarityPolicy<FrameTransformer>);

namespace {
namespace heads {

using test::distance;

const std::vector<std::int64_t> frame_offsets{0, 2, 7, 8};
const std::vector<std::string> texts{"a dog", "Seorang laki-laki sedang bermain gitar di café!", "wow!"};

at::Tensor expected(const std::string& name) {
  return read_tensors(test::fixture("heads.safetensors")).tensors.at(name);
}

// As in make_heads.py.
at::Tensor pattern(const std::string& name, at::IntArrayRef shape) {
  const at::Tensor steps =
      at::arange(c10::multiply_integers(shape)) + std::accumulate(name.begin(), name.end(), 0);
  return (0.1 * (steps * steps % 1009).to(at::kDouble).sin()).to(at::kFloat).view(shape);
}

void fill(const Module& module) {
  const at::NoGradGuard no_gradients;
  for (const auto& [name, parameter] : state_of(module))
    parameter.copy_(pattern(name, parameter.sizes()) + (name.ends_with("norm.weight") ? 1 : 0));
}

Ragged some_frames() { return {(10 * pattern("frames", {8, 128})).requires_grad_(), frame_offsets}; }

void check_against_pytorch(const std::string& kind, const at::Tensor& output, const Ragged& frames) {
  output.backward(pattern("upstream", output.sizes()));
  CHECK(distance(output, expected(kind)) < 1e-4);
  CHECK(distance(frames.rows.grad(), expected(kind + ".grad")) < 1e-4);
}

template <class Temporal, class Score>
std::shared_ptr<Retriever> make(const std::string& visual, const std::string& text) {
  auto model = std::make_shared<Retriever>(
      RetrieverParts{load_visual_tower(test::tiny_tower(visual), {}),
                     load_text_tower(test::tiny_tower(text), {}), frame_sampling<OnePerSecond<5>>(),
                     PartFactory<TemporalEncoder>::of<Temporal>(), PartFactory<Similarity>::of<Score>(), 12,
                     visual == text ? 0 : 15},
      Random{1});
  const at::NoGradGuard no_gradients;
  for (const auto& [name, parameter] : trainable_state_of(model->head()))
    parameter.add_(pattern(name, parameter.sizes()));
  return model;
}

Encoded embed_some_clips(const Retriever& model) {
  const at::Tensor pixels = (at::arange(8 * 24 * 24 * 3).square() % 251).to(at::kByte).view({8, 24, 24, 3});
  return model.embed_clips({model.parts().visual->forward(pixels), frame_offsets});
}

at::Tensor scores_of(const Retriever& model, const TensorCache& cache = TensorCache::none()) {
  const at::NoGradGuard no_gradients;
  return model.scores(model.embed(texts, cache), embed_some_clips(model));
}

at::Tensor training_scores_of(const Retriever& model) {
  const Encoded features = model.text_features(model.parts().text->tokenize(texts, 12));
  return model.logits(model.embed_texts(features), embed_some_clips(model)) / model.logit_scale();
}

TEMPLATE_TEST_CASE("A temporal encoder has PyTorch's outputs and gradients", "", FrameLstm,
                   FrameTransformer) {
  const TestType encoder({128, 12, 5, {}});
  fill(encoder);
  const Ragged frames = some_frames();
  const at::Tensor output = encoder.forward(frames, at::kFloat).rows;
  check_against_pytorch(std::string(TestType::kind), output, frames);
  for (const auto& [name, parameter] : state_of(encoder)) CHECK(parameter.grad().defined());

  const at::NoGradGuard no_gradients;
  CHECK(distance(encoder.forward(frames.slice(1, 2), at::kFloat).rows, output.slice(0, 2, 7)) < 1e-4);
  CHECK(distance(encoder.forward(frames, at::kBFloat16).rows, output) <
        0.03 * output.abs().max().item<double>());
  CHECK(frames.rows.equal(some_frames().rows));
}

TEST_CASE("An LSTM's single steps equal its pass over a sequence") {
  const LstmCell cell(128, 6, Random{0});
  const at::Tensor rows = some_frames().rows;
  LstmState state = cell.start(1);
  for (const at::Tensor& row : rows.split(1)) state = cell.step(row, state, at::kFloat);
  CHECK(distance(state.hidden[0], cell.forward({rows, {0, 8}}, at::kFloat).rows[7]) < 1e-6);
}

TEST_CASE("The tight head has PyTorch's logits and gradients, and drops by the pair's keys") {
  const TightTransformer head({128, 12, 5, {}});
  fill(head);
  const at::Tensor sentences = 10 * pattern("sentences", {2, 128});
  const Encoded queries{sentences, {sentences, {0, 1, 2}}}, clips{at::zeros({3, 128}), some_frames()};
  check_against_pytorch("tight-transformer", head.forward(queries, clips, at::kFloat), clips.parts);
  CHECK(distance(head.scores(queries, clips, at::kFloat), expected("tight-transformer")) < 1e-4);

  const std::array<Random, 5> listed{{{0}, {1}, {2}, {3}, {4}}};
  const std::span<const Random> keys(listed);
  const at::Tensor dropped = head.keyed_forward(queries, clips, at::kFloat, {keys.first(2), keys.last(3)});
  CHECK(distance(dropped, expected("tight-transformer")) > 1e-2);
  const auto last_pair = [&](PairKeys own) {
    return head.keyed_forward(queries.slice(1, 2), clips.slice(2, 3), at::kFloat, own)[0][0];
  };
  CHECK(distance(last_pair({keys.subspan(1, 1), keys.last(1)}), dropped[1][2]) < 1e-4);
  CHECK(distance(last_pair({keys.first(1), keys.last(1)}), dropped[1][2]) > 1e-3);
  CHECK(distance(last_pair({keys.subspan(1, 1), keys.first(1)}), dropped[1][2]) > 1e-3);
}

TEST_CASE("The tight head's gradients on a large batch equal those of its texts one by one") {
  const TightTransformer head({8, 12, 5, {}});
  fill(head);
  std::vector<Random> listed;
  listed.reserve(103);
  for (std::uint64_t key = 0; key < 103; ++key) listed.push_back({key});
  const std::span<const Random> keys(listed);
  const auto gradients = [&](std::int64_t step) {
    const at::Tensor sentences = pattern("sentences", {3, 1, 8}).requires_grad_(),
                     frames = pattern("frames", {100, 2, 8}).requires_grad_();
    const Encoded queries{sentences, Ragged::of_equal(sentences)}, clips{frames, Ragged::of_equal(frames)};
    std::vector<at::Tensor> logits;
    for (std::int64_t first = 0; first < 3; first += step) {
      logits.push_back(head.keyed_forward(queries.slice(first, first + step), clips, at::kFloat,
                                          {keys.subspan(first, step), keys.last(100)}));
    }
    at::cat(logits).backward(100 * pattern("upstream", {3, 100}));
    at::Tensor positions = state_of(head).at("encoder.positions");
    return at::cat({sentences.grad().flatten(), frames.grad().flatten(),
                    std::exchange(positions.mutable_grad(), {}).flatten()});
  };
  const at::Tensor apart = gradients(1);
  CHECK(distance(gradients(3), apart) < 1e-5 * apart.abs().max().item<double>());
}

TEST_CASE("Head transformers start from a CLIP text tower of their width, or else near the identity") {
  const test::TemporaryFolder folder;
  Json config = read_json(test::fixture("towers/clip/config.json"));
  config.at_pointer("/text_config/intermediate_size") = 128;
  config.at_pointer("/text_config/num_hidden_layers") = 5;
  write_json(folder / "config.json", config);
  TowerSource source{Repository(folder.path())};
  RandomWeights weights(Random{7});
  const auto text = std::make_shared<ClipText>(source, weights, Tokenizer::load(test::tiny_tower("clip")));
  const Retriever model(
      {load_visual_tower(test::tiny_tower("vit"), {}), text, frame_sampling<OnePerSecond<5>>(),
       PartFactory<TemporalEncoder>::of<FrameTransformer>(), PartFactory<Similarity>::of<TightTransformer>(),
       12, 32},
      Random{1});
  const TensorMap tower = state_of(*text);
  int copied = 0;
  for (const auto& [name, parameter] : trainable_state_of(model.head())) {
    if (!name.contains(".encoder.")) continue;
    const at::Tensor& original = tower.at(name.substr(name.find(".encoder.") + 9));
    CHECK(parameter.equal(original.slice(0, 0, parameter.size(0))));
    CHECK(parameter.data_ptr() != original.data_ptr());
    ++copied;
  }
  CHECK(copied == 2 * (1 + 4 * 12));
  CHECK(text->is_frozen());
  CHECK(!state_of(model.head()).contains("log_scale"));

  const Ragged frames = some_frames();
  const at::Tensor related = FrameTransformer({128, 12, 5, {}, tower}).forward(frames, at::kFloat).rows;
  CHECK(at::cosine_similarity(related, frames.rows).min().item<double>() > 0.99);
}

TEST_CASE("Unmasked scores and their gradients in both towers match Transformers on padded inputs") {
  const auto model = make<MeanPool, UnmaskedMultiGrained>("clip", "clip");
  const test::TemporaryFolder folder;
  for (int run = 0; run < 2; ++run)  // the second reads the cache
    CHECK(distance(scores_of(*model, TensorCache(folder.path())), expected("unmasked")) < 2e-5);
  CHECK(distance(scores_of(*make<MeanPool, MultiGrained>("clip", "clip"), TensorCache(folder.path())),
                 expected("unmasked")) > 1e-2);

  make_trainable(*model);
  const at::Tensor scores = training_scores_of(*model);
  scores.backward(pattern("upstream", scores.sizes()));
  const TensorMap state = state_of(*model);
  CHECK(distance(scores, expected("unmasked")) < 2e-5);
  CHECK(distance(state.at("visual.positions").grad(), expected("unmasked.visual.grad")) < 2e-5);
  CHECK(distance(state.at("text.words").grad()[0], expected("unmasked.text.grad")) < 2e-5);
}

TEST_CASE("The multi-grained score is the mean of the terms that are on") {
  const at::Tensor terms = expected("unmasked.terms");
  const auto check = [&]<bool... On>(std::size_t matrices) {
    const auto model = make<MeanPool, MultiGrainedWith<MultiGrainedOptions{On..., false}>>("clip", "clip");
    const at::Tensor mean = terms.index({at::tensor({int{On}...}) > 0}).mean(0);
    CHECK(distance(scores_of(*model), mean) < 2e-5);
    CHECK(distance(training_scores_of(*model), mean) < 2e-5);
    CHECK(state_of(model->head()).size() == matrices + 1);
  };
  check.operator()<true, false, false, false>(1);
  check.operator()<false, true, false, false>(1);
  check.operator()<false, false, true, false>(1);
  check.operator()<false, false, false, true>(5);
  check.operator()<true, true, true, false>(3);
}

TEST_CASE("Padding changes neither BERT's sentence nor its real tokens, nor a clip's vector") {
  const auto model = make<FrameTransformer, UnmaskedMultiGrained>("dinov2", "distilbert");
  const TextTower& tower = *model->parts().text;
  const Ragged ids = tower.tokenize(texts, 12);
  const Encoded alone = tower.forward(ids), padded = model->text_features(ids);
  CHECK(padded.parts.offsets == std::vector<std::int64_t>{0, 12, 24, 36});
  CHECK(distance(padded.whole, alone.whole) < 1e-5);
  CHECK(distance(ids.unpad(padded.parts.padded()), alone.parts.rows) < 1e-5);

  const auto masked = make<FrameTransformer, MultiGrained>("dinov2", "distilbert");
  CHECK(distance(embed_some_clips(*model).whole, embed_some_clips(*masked).whole) < 1e-5);
}

TEST_CASE("A projection starts from a given map of the raw features") {
  Projection projection(6, 4, Random{0});
  const at::Tensor x = 2 + 30 * pattern("x", {9, 6}), map = pattern("map", {6, 3}),
                   bias = pattern("bias", {3});
  projection.standardise_on(x);
  const at::Tensor before = projection.forward(x, {}, at::kFloat);
  projection.start_from(map, bias);
  CHECK(distance(projection.forward(x, {}, at::kFloat),
                 at::cat({x.mm(map) + bias, before.slice(1, 3) / 100}, 1)) < 1e-5);
  CHECK_THROWS_AS(projection.start_from(at::ones({6, 5}), at::ones({5})), Error);
}

TEST_CASE("Each kind of visual tower gives a blank frame, or says why not") {
  const auto resnet = load_visual_tower(Repository(test::fixture("streams/resnet")), {});
  CHECK(encode_blank_frame(*resnet).sizes() == at::IntArrayRef({1, resnet->output_width}));
  CHECK_THROWS_WITH(encode_blank_frame(*load_visual_tower(Repository(test::fixture("streams/videomae")), {})),
                    Catch::Matchers::ContainsSubstring("reads whole clips"));
}

template <class TemporalType, class ScoreType>
struct Head {
  using Temporal = TemporalType;
  using Score = ScoreType;
};

TEMPLATE_TEST_CASE("A head reloads with no flags, and passes over a clip that has no frames", "",
                   (Head<FrameLstm, Cosine>), (Head<FrameTransformer, UnmaskedMultiGrained>),
                   (Head<FrameLstm, TightTransformer>),
                   (Head<MeanPool, MultiGrainedWith<MultiGrainedOptions{.word_clip = false}>>)) {
  const auto model = make<typename TestType::Temporal, typename TestType::Score>("vit", "bert");
  const test::TemporaryFolder folder;
  save_retriever(*model, folder.path());
  const at::Tensor scores = scores_of(*model);
  CHECK(scores_of(*load_retriever(folder.path(), {})).equal(scores));
  CHECK(distance(training_scores_of(*model), scores) < 2e-5);

  const at::Tensor rows = pattern("frames", {3, 32});
  const Encoded gapped = model->embed_clips({rows, {0, 0, 3, 3}});
  CHECK(gapped.parts.length(0) + gapped.parts.length(2) == 0);
  CHECK(distance(gapped.whole[1], model->embed_clips({rows, {0, 3}}).whole[0]) < 1e-6);
  CHECK(model->embed_clips({rows.slice(0, 0, 0), {0, 0}}).parts.length(0) == 0);
}

}  // namespace heads
}  // namespace
