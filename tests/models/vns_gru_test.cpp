#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/decoding/search.hpp>
#include <vtx/models/vns_gru_network.hpp>
#include <vtx/train/caption_task.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace vtx;

namespace {

// The weights, clips and captions of make_vns_gru.py.
struct VnsGruFixture {
  TensorMap stored = read_tensors(test::fixture("vns_gru.safetensors")).tensors;
  VnsGruNetwork network;
  CaptionedClips set{
      {{Ragged::of_equal(stored.at("visual").unsqueeze(1)),
        Ragged::of_equal(stored.at("semantic").unsqueeze(1))}},
      {at::tensor({4, 9, 2, 0, 7, 0, 3, 3, 22, 5, 8, 0, 0, 12, 6, 0, 21, 1, 10, 15, 0}).to(at::kLong),
       {0, 4, 6, 12, 13, 16, 21}},
      {3, 1, 2}};
  std::vector<std::int64_t> owners{0, 0, 0, 1, 2, 2};

  explicit VnsGruFixture(at::ScalarType dtype = at::kFloat)
      : network({11, 7, 32, 16}, stored.at("word_vectors"), dtype, Random{0}) {
    restore(trainable_state_of(network), stored, "the fixture");
  }

  CaptionTask task(double dropout) const {
    auto objective = CaptionObjective::of<CrossEntropy<Fixed<4>>>();
    objective.batch_size = 12;
    objective.dropout = dropout;
    objective.weights.mean_length = 4;
    return {network, set, objective, [] { return JsonObject(); }};
  }
};

}  // namespace

TEST_CASE("VNS-GRU has 4,016,640 trainable parameters at MSVD's sizes") {
  const VnsGruNetwork network({.visual = 1536, .semantic = 1300}, at::zeros({12'596, 300}), at::kFloat,
                              Random{0});
  std::int64_t count = 0;
  for (const auto& [name, parameter] : trainable_state_of(network)) count += parameter.numel();
  CHECK(count == 4'016'640);
}

TEST_CASE("VNS-GRU's losses and gradients equal PyTorch's") {
  const VnsGruFixture fixture;
  const auto& [stored, network, set, owners] = fixture;
  CHECK(test::distance(network.token_losses(set.clips.select(owners), set.captions, {}),
                       stored.at("token_losses")) < 1e-4);
  CaptionTask task = fixture.task(0);
  task.begin_epoch(0, Random{0});
  const at::Tensor loss = task.loss(0, Random{0});
  loss.backward();
  CHECK(std::abs(loss.item<double>() - stored.at("loss").item<double>()) < 1e-5);
  for (const auto& [name, parameter] : trainable_state_of(network)) {
    CAPTURE(name);
    CHECK(test::distance(parameter.grad(), stored.at("gradient." + name)) < 1e-4);
  }
}

TEST_CASE("Writing a caption step by step gives the losses of teacher forcing") {
  const VnsGruFixture fixture;
  const at::NoGradGuard no_gradients;
  const auto decoder = fixture.network.start(fixture.set.clips);
  at::Tensor logits = decoder->first_logits().slice(0, 2);
  std::int64_t row = 16, parent = 2;
  for (const std::int64_t token : {21, 1, 10, 15, 0}) {
    CHECK(test::distance(-logits.log_softmax(1)[0][token], fixture.stored.at("token_losses")[row++]) < 1e-4);
    logits = decoder->next_logits(std::vector{std::exchange(parent, 0)}, std::vector{token});
  }
}

TEST_CASE("A clip's beams are the same alone as in a batch") {
  const VnsGruFixture fixture(GENERATE(at::kFloat, at::kBFloat16));
  const int beams = GENERATE(1, 3, 5);
  const auto together = beam_search(*fixture.network.start(fixture.set.clips), {}, beams);
  for (const std::int64_t clip : {0, 1, 2}) {
    const auto alone =
        beam_search(*fixture.network.start(fixture.set.clips.select({&clip, 1})), {}, beams).at(0);
    CHECK(std::ranges::equal(alone, together[clip], {}, &Hypothesis::tokens, &Hypothesis::tokens));
#ifdef VTX_WITH_KERNELS
    CHECK(alone.front().log_probability == together[clip].front().log_probability);
#endif
  }
}

TEST_CASE("A caption's dropout depends on its key and not on the batch") {
  const VnsGruFixture fixture;
  const auto& [stored, network, set, owners] = fixture;
  const std::vector keys{Random{1}, Random{2}, Random{3}, Random{4}, Random{5}, Random{6}};
  const at::Tensor all = network.token_losses(set.clips.select(owners), set.captions, {0.5, keys});
  const auto last_with = [&](Random key) {
    return network.token_losses(set.clips.select(std::span(owners).last(1)), set.captions.slice(5, 6),
                                {0.5, {&key, 1}});
  };
  CHECK(test::distance(all.slice(0, 16), last_with(keys.back())) < 1e-4);
  CHECK(test::distance(all.slice(0, 16), last_with(keys.front())) > 0.1);
}

TEST_CASE("Caption training that resumes, or starts from a shared phase, ends with the same bits") {
  struct Interrupt : Callback {
    std::int64_t after = -1, updates = 0;
    void after_update(const TrainState& /*state*/, double /*loss*/) override {
      if (++updates == after) throw Error("interrupted");
    }
  } counter;
  const test::TemporaryFolder folder;
  const auto train = [&](const Path& checkpoint, const SharedPhase& shared) {
    VnsGruFixture fixture;
    CaptionTask task = fixture.task(0.5);
    AdamW optimizer({{trainable_state_of(fixture.network), 1e-2}});
    counter.updates = 0;
    fit(fixture.network, task, optimizer,
        {.epochs = 6,
         .schedule = exponential_decay(0.5, 2),
         .selection = [](auto /*history*/, int /*best*/) { return true; },
         .checkpoint = checkpoint,
         .shared = shared},
        std::array<Callback*, 1>{&counter});
    return fingerprint(state_of(fixture.network));
  };
  const SharedPhase shared{4, folder / "shared", "teacher"};
  const std::string whole = train({}, shared);
  CHECK(counter.updates == 6);
  CHECK(train({}, shared) == whole);
  CHECK(counter.updates == 2);

  counter.after = 4;
  CHECK_THROWS(train(folder / "own", {}));
  CHECK(train(folder / "own", {}) == whole);
  CHECK(counter.updates == 3);
}
