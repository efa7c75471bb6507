#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/csv.hpp>
#include <vtx/metrics/external_scores.hpp>
#include <vtx/metrics/score_table.hpp>
#include <vtx/metrics/scored_clips.hpp>

#include "caption_samples.hpp"
#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using namespace vtx::test;

struct ScoreFiles {
  CaptionFile system(std::string_view text) const {
    return {folder.write("system.txt", text), {.keep_empty = true}};
  }
  ScoredClips clips(std::string_view captions, std::string_view ids = "") const {
    return {CaptionFile(references, {}), ids.empty() ? Path() : folder.write("ids.txt", ids),
            system(captions)};
  }
  Texts hypotheses(std::string_view captions, std::string_view ids = "") const {
    return clips(captions, ids).hypotheses(system(captions));
  }

  TemporaryFolder folder;
  Path references = folder.write("references.txt", "-v1 A cat.\n-v1 a dog\nv2 a bird\nv3 a fish\n");
};

TEST_CASE_METHOD(ScoreFiles, "The clips that have hypotheses are scored, or those of an id list") {
  const ScoredClips scored = clips("v2 two\n-v1.avi one\n");
  CHECK(scored.ids() == Texts{"-v1", "v2"});
  CHECK(scored.clips_with_references() == 3);
  CHECK(scored.references(ptb_splitter)[0].size() == 2);
  CHECK(hypotheses("v2 two\n-v1.avi one\nv3\n") == Texts{"one", "two", ""});
  CHECK(hypotheses("v2 two\n-v1 one\n", "v2\n") == Texts{"two"});
  CHECK(scored.samples(system("v2 a\n-v1 b\nv2 c\n-v1 d\n")) == std::vector<Texts>{{"b", "d"}, {"a", "c"}});
}

TEST_CASE_METHOD(ScoreFiles, "Faulty ids are named") {
  CHECK_THROWS_WITH(
      hypotheses("v2 a\nv9 b\nv2 c\n"),
      ContainsSubstring("system.txt:2: v9 has no references") && ContainsSubstring(":3: duplicate id: v2"));
  CHECK_THROWS_WITH(hypotheses("v2 a\n", "v2\nv3\n"), ContainsSubstring("the caption of v3 is missing"));
  CHECK_THROWS_WITH(
      hypotheses("v2 a\n", "v2\nv8\nv2\n"),
      ContainsSubstring("ids.txt:2: v8 has no references") && ContainsSubstring("v2 is a duplicate"));
  CHECK_THROWS_WITH(hypotheses("v2 a\n", "\n"), ContainsSubstring("lists no ids"));
  CHECK_THROWS_WITH(hypotheses("\n"), ContainsSubstring("no captions"));
  CHECK_THROWS_WITH(clips("v2 a\n").samples(system("v2 a\nv2 b\nv3 c\n")),
                    ContainsSubstring("v3 has 1 captions"));
  references = folder.write("references.txt", "v2 a bird\nv3\n");
  CHECK_THROWS_WITH(hypotheses("v2 a\n"), ContainsSubstring("v3 has an empty caption"));
}

TEST_CASE_METHOD(ScoreFiles, "Parts of one video are separate clips") {
  references = folder.write("parts.csv", "id,start,end,caption\ntalk,0,2,hello\ntalk,2,4.5,goodbye\n");
  CHECK(hypotheses("talk@2-4.5 second\ntalk@0-2 first\n", "talk\n") == Texts{"first", "second"});

  const Path video = folder.write("videos/talk.MP4", "");
  const Clip part = clips("talk@2-4.5 second\n").videos(video.parent_path()).at(0);
  CHECK((part.path == video && part.start_s == 2 && part.end_s == 4.5));
  CHECK_THROWS_WITH(clips("talk@0-2 a\n").videos(folder.write("other/x.mp4", "").parent_path()),
                    ContainsSubstring("talk@0-2 has no video"));
}

TEST_CASE_METHOD(ScoreFiles, "SPICE's and STS's inputs go out and their scores come back") {
  const CaptionReferences scored = clips("-v1 a\nv2 b\n").references(ptb_splitter);
  export_for_spice(folder / "in.json", scored, Texts{"A cat!", "=1"});
  CHECK(read_json(folder / "in.json").at(0) ==
        parse_json(R"({"image_id": "-v1", "test": "a cat", "refs": ["a cat", "a dog"]})", "expected"));
  const auto spice = [&](std::string_view second) {
    const std::string first = R"([{"image_id": "v2", "scores": {"All": {"f": 0.5}}})";
    return import_spice(folder.write("out.json", first + std::string(second) + "]"), scored);
  };
  const ItemStatistics imported = spice(R"(, {"image_id": "-v1", "scores": {"All": {"f": 0}}})");
  CHECK(imported.corpus_score() == 0.25);
  CHECK(imported.item_score(1) == 0.5);
  CHECK_THROWS_WITH(spice(""), ContainsSubstring("-v1 has 0 scores"));
  CHECK_THROWS_WITH(spice(R"(, {"image_id": "-v1"})"), ContainsSubstring("score of -v1 is not a number"));
  CHECK_THROWS_WITH(spice(R"(, {"image_id": "-v1", "scores": {"All": {"f": NaN}}})"),
                    ContainsSubstring("not a number"));

  export_for_sts(folder / "pairs.csv", scored, Texts{"A cat!", "=1"});
  CHECK(read_csv(folder / "pairs.csv", {{"id"}}).rows.at(2).cells == Texts{"v2", "=1", "a bird"});
  CHECK_THROWS_WITH(import_sts(folder / "pairs.csv", scored),
                    ContainsSubstring("pairs.csv:2: the score of -v1"));
  const auto sts = import_sts(folder.write("sts.csv", "Score;ID\n0,25;-v1\n0.75;-v1\n1;v2\n"), scored);
  CHECK(corpus_scores(sts) == JsonObject{{"sts", 0.75}, {"sts_max", 0.875}});
  CHECK_THROWS_WITH(import_sts(folder.write("sts.csv", "id,score\n-v1,0,5\nv2,1\n"), scored),
                    ContainsSubstring("decimal point"));
}

TEST_CASE("A score table names the variant, tokeniser, scale, level, counts and what is unavailable") {
  const ScoreTable table{670, 1970, "en", "ptb", {{"cider_d", 0.776731}}, {{"meteor_en", "no data"}}};
  for (const char* part : {"670 of the 1970", "ptb tokeniser", "Corpus-level", "times 100", "CIDEr-D",
                           "77.67", "unavailable: no data"}) {
    CHECK_THAT(table.text(), ContainsSubstring(part));
  }
  CHECK(table.json().at("cider_d") == 0.776731);
  CHECK(table.json().at("meteor_en").is_null());
}
