#include <catch2/catch_test_macros.hpp>

#include <vtx/text/stemmers.hpp>

#include "support/files.hpp"

using namespace vtx;

TEST_CASE("Stems are those of Snowball 2.2.0") {
  const Json expected = read_json(test::fixture("caption_metrics/expected.json"));
  for (const auto& [word, stem] : expected.at("english").as_object()) {
    CHECK(stem_english(word) == from_json<std::string>(stem, word));
  }
  for (const auto& [word, stem] : expected.at("indonesian").as_object()) {
    CHECK(stem_indonesian(word) == from_json<std::string>(stem, word));
  }
  CHECK(stem_english("").empty());
  CHECK(stem_indonesian("").empty());
}
