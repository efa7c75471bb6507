#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/train/entailment_reward.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Each family of inference models gives Transformers' probabilities") {
  const std::string kind = GENERATE("bert", "distilbert", "roberta");
  const Json record = read_json(test::fixture("entailment.json"));
  const EntailmentModel model(test::tiny_tower("nli-" + kind), {});
  const auto found =
      model.probabilities(member<Words>(record, "premises"), member<std::string>(record, "hypothesis"));
  const auto expected = member<std::vector<double>>(record.at("probabilities"), kind);
  CHECK(test::distance(at::tensor(found), at::tensor(expected)) < 1e-5);
  CHECK(model.probabilities(Words{std::string(500, '!')}, std::string(500, '?')).size() == 1);
}

TEST_CASE("A checkpoint that knows nothing of entailment is refused") {
  CHECK_THROWS_WITH(EntailmentModel(test::tiny_tower("bert"), {}), ContainsSubstring("classifies nothing"));
  CHECK_THROWS_WITH(EntailmentModel(test::tiny_tower("vit"), {}), ContainsSubstring("model type is 'vit'"));
  const test::TemporaryFolder folder;
  std::filesystem::copy(test::fixture("towers/nli-bert"), folder.path());
  Json config = read_json(folder / "config.json");
  config.set_at_pointer("/id2label/1", "LABEL_1");
  write_json(folder / "config.json", config);
  CHECK_THROWS_WITH(EntailmentModel(Repository(folder.path()), {}), ContainsSubstring("id2label"));
}

TEST_CASE("One entailing reference is enough for the reward, wherever it comes") {
  // Shifting the label's bias puts the threshold between the best premise and the others.
  const Json record = read_json(test::fixture("entailment.json"));
  const auto premises = member<Words>(record, "premises");
  const auto caption = member<std::string>(record, "hypothesis");
  const test::TemporaryFolder folder;
  std::filesystem::copy(test::fixture("towers/nli-bert"), folder.path());
  TensorFile weights = read_tensors(test::fixture("towers/nli-bert/model.safetensors"));
  weights.tensors["classifier.bias"] = weights.tensors.at("classifier.bias") - at::tensor({0.0F, 1.3F, 0.0F});
  write_tensors(folder / "model.safetensors", weights);
  const auto found = EntailmentModel(Repository(folder.path()), {}).probabilities(premises, caption);
  REQUIRE(found[0] < EntailmentReward::threshold);
  REQUIRE(found[1] > EntailmentReward::threshold);

  CaptionLists references(2, Words(9, premises[0]));
  references[1].push_back(premises[1]);
  references.push_back({"other words"});
  const EntailmentReward reward(references, folder.path());
  const CiderDReward cider(references);
  CHECK(reward(0, caption) == cider(0, caption));
  CHECK(reward(1, caption) == cider(1, caption) + 0.5);
}
