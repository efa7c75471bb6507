#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <vtx/encoders/load.hpp>
#include <vtx/encoders/scoring_towers.hpp>
#include <vtx/samplers/frame_rules.hpp>

#include "support/files.hpp"

using namespace vtx;

TEST_CASE("CLIPScore, EMScore and embedding similarity equal a computation with Transformers") {
  using Texts = std::vector<std::string>;
  const Path folder = test::fixture("embedding_scores");
  const Json expected = read_json(folder / "expected.json");
  const auto checkpoint = [](const char* name) {
    return Repository((test::fixture("towers") / name).string());
  };
  const auto text = load_text_tower(checkpoint("clip"), {});
  const FrameSource frames{parse_frame_sampling("one-per-second:12")};

  const auto metrics =
      embedding_statistics(CaptionReferences(member<std::vector<Texts>>(expected, "references")),
                           std::vector<Texts>{member<Texts>(expected, "hypotheses")},
                           scoring_towers(text, load_visual_tower(checkpoint("clip"), {}), frames),
                           std::vector<Clip>{{folder / "0.mkv"}, {folder / "1.mkv"}})[0];
  REQUIRE(metrics.size() == 6);
  for (const ItemStatistics& metric : metrics) {
    for (std::size_t item = 0; item < 2; ++item) {
      CAPTURE(metric.key, item);
      CHECK_THAT(
          metric.item_score(item),
          Catch::Matchers::WithinAbs(member<double>(expected.at("scores").at(item), metric.key), 1e-5));
    }
  }

  CHECK_THROWS_AS(scoring_towers(text, load_visual_tower(checkpoint("vit"), {}), frames), MetricUnavailable);
}
