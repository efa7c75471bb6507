#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/train/self_critical.hpp>

#include "support/captioners.hpp"
#include "support/tensors.hpp"

using namespace vtx;

static_assert(!CaptionReward<CiderReward>);

namespace {

// It says "cat" twice as often as "dog".
struct CatOrDog {
  test::BigramCaptioner captioner{{"cat", "dog"}, 1};
  CaptionedClips set =
      CaptionedClips::of(captioner, std::vector<Sample>{{.captions = {"cat"}}}, captioner.all_clips());

  CatOrDog() { captioner.imitate(0, {"cat", "cat", "dog"}); }

  // Of the first word's logits: the end, the unknown word, "cat" and "dog".
  at::Tensor gradient(Reward reward, const SelfCriticalOptions& options) const {
    captioner.network().zero_grad();
    SelfCriticalTask task(captioner, set, std::move(reward), options, 0, {});
    task.begin_epoch(0, Random{0});
    task.loss(0, Random{0}).backward();
    return captioner.logits().grad()[0][0];
  }
};

double likes_dogs(std::size_t /*clip*/, std::string_view caption) { return caption == "dog" ? 1 : 0; }

}  // namespace

TEST_CASE_METHOD(CatOrDog,
                 "A self-critical step raises the probability of a sample that beats the baseline") {
  const auto baseline = GENERATE(RewardBaseline::greedy, RewardBaseline::other_samples);
  // The expected reward p(dog) has the slope p(1 − p) = 2/9, and a sample has two tokens.
  const at::Tensor found = gradient(likes_dogs, {.samples = 1000, .baseline = baseline});
  CHECK(test::distance(found, at::tensor({0.0F, 0.0F, 1.0F, -1.0F}) / 9) < 0.012);
}

TEST_CASE_METHOD(CatOrDog, "Equal rewards give no gradient, and leave the references' share of the loss") {
  const auto baseline = GENERATE(RewardBaseline::greedy, RewardBaseline::other_samples);
  const auto constant = [](std::size_t /*clip*/, std::string_view /*caption*/) { return 0.7; };
  CHECK(gradient(constant, {.samples = 7, .baseline = baseline}).eq(0).all().item<bool>());
  const at::Tensor mixed = gradient(constant, {.cross_entropy_share = 0.3, .baseline = baseline});
  CHECK(test::distance(mixed, 0.3 * at::tensor({0.0F, 0.0F, -1.0F, 1.0F}) / 3 / 2) < 1e-6);
}

TEST_CASE_METHOD(CatOrDog, "A sample that is cut off at the length limit earns nothing") {
  captioner.rules.max_tokens = 1;
  CHECK(gradient(likes_dogs, {.samples = 50}).eq(0).all().item<bool>());
}

TEST_CASE("Self-critical training ends sentences in mid-phrase on plain CIDEr-D, and not on its reward") {
  const CaptionLists references{
      {"man talks about cars", "man talks about food", "man talks about music", "man talks about sport",
       "man talks about films", "man talks about money", "man talks"},
      {"cats sleep"}};
  const auto trained_caption = [&](Reward reward) {
    const test::BigramCaptioner captioner(words_by_frequency(references[0]), 1);
    auto sloppy = references[0];
    sloppy.emplace_back("man talks about");
    captioner.imitate(0, sloppy);
    const auto set = CaptionedClips::of(captioner, std::vector<Sample>{{.captions = references[0]}},
                                        captioner.all_clips());
    SelfCriticalTask task(captioner, set, std::move(reward), {.samples = 64}, 0,
                          [] { return JsonObject{{"tie", 0}}; });
    AdamW optimizer({{trainable_state_of(captioner.network()), 0.1}});
    fit(captioner.network(), task, optimizer,
        {.epochs = 60, .schedule = exponential_decay(1, 1), .selection = select_by("tie")});
    return captioner.caption(captioner.all_clips()).at(0);
  };
  const CiderReward plain(reference_ids(CaptionReferences(references)), {});
  CHECK(trained_caption([&](std::size_t clip, std::string_view text) {
          return plain(clip, SplitCaption(std::string(text), ptb_splitter, "").words);
        }) == "man talks about");
  CHECK(!trained_caption(CiderDReward(references)).ends_with("about"));
}
