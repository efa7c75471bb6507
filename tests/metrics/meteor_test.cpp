#include <cmath>
#include <filesystem>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/metrics/meteor_normalizer.hpp>

#include "caption_samples.hpp"
#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using namespace vtx::test;

/// A cache of its own, and a copy of the tiny METEOR data where ./run would put the real one.
struct TinyMeteor {
  TinyMeteor() {
    std::filesystem::create_directories(data);
    std::filesystem::copy(fixture("caption_metrics"), data, std::filesystem::copy_options::recursive);
  }
  Path cached_table() const {
    for (const auto& entry : std::filesystem::directory_iterator(cache / "meteor")) {
      if (entry.path().extension() == ".table") return entry.path();
    }
    throw Error("nothing was cached");
  }

  TemporaryFolder cache;
  ScopedVariable variable{"VTX_CACHE", cache.path()};
  Path data = default_meteor_folder();
};

TEST_CASE_METHOD(TinyMeteor, "Item and corpus scores of seeded captions equal the reference programs'") {
  const Json expected = read_json(fixture("caption_metrics/expected.json"));
  const CaptionMetricSet<Bleu<2>, Bleu<4>, RougeL, CiderD, Ter, MeteorEn, MeteorIndependent> scorer(
      CaptionReferences(member<std::vector<Texts>>(expected, "references"), whitespace_splitter));
  const auto metrics = scorer.statistics(member<Texts>(expected, "hypotheses"));
  REQUIRE(metrics.size() == 7);
  for (const ItemStatistics& metric : metrics) {
    const auto scores = member<std::vector<double>>(expected.at("scores"), metric.key);
    for (std::size_t item = 0; item < scores.size(); ++item) {
      CAPTURE(metric.key, item);
      const bool is_corpus = item == metric.items.size();
      CHECK_THAT(is_corpus ? metric.corpus_score() : metric.item_score(item), near(scores[item], 1e-9));
    }
  }
}

TEST_CASE_METHOD(TinyMeteor, "METEOR drops a contested inexact match that would add a chunk") {
  CHECK(pair_score<MeteorEn>("dog", "dogs") == 0);
  CHECK_THAT(pair_score<MeteorEn>("a dog", "a dogs"), near(0.7));
  CHECK(pair_score<MeteorEn>("", "a dog") == 0);
}

TEST_CASE_METHOD(TinyMeteor, "METEOR's normaliser splits as the original does") {
  const MeteorData tiny(data);
  CHECK(meteor_normalize("B-c-d n't 's 1,5,x U.S. 50% so... vs. 1 pp. 2 mr. 3 “a”", tiny) ==
        whitespace_words("b c-d n 't ' s 1,5 , x us 50 % so ... vs. 1 pp. 2 mr . 3 \" a \""));
}

TEST_CASE_METHOD(TinyMeteor, "One word repeated 200 times is scored") {
  std::string caption;
  for (int word = 0; word < 200; ++word) caption += "dog ";
  const JsonObject scores =
      standard_caption_scorer(CaptionReferences({Texts{caption + "a"}}), "en")(Texts{caption});
  CHECK(scores.at("meteor_en").as_double() > 0.4);
  CHECK(scores.at("ter").as_double() == 1.0 / 201);
}

TEST_CASE_METHOD(TinyMeteor, "METEOR's cached table is reused, and made again if it is damaged or stale") {
  const auto score = [] { return pair_score<MeteorEn>("a man is running", "guy runs"); };
  const double expected = score();
  const std::string identity = file_identity(cached_table());
  CHECK(score() == expected);
  CHECK(file_identity(cached_table()) == identity);

  const std::string whole = read_bytes(cached_table());
  std::string flipped = whole;
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, whole.substr(0, 100), std::string()}) {
    write_atomically(cached_table(), damaged, Durability::cached);
    CHECK(score() == expected);
    CHECK(read_bytes(cached_table()) == whole);
  }

  write_atomically(data / "data/paraphrase-en.gz", "0.5\nother\nwords\n", Durability::cached);
  CHECK(score() < expected);
}

TEST_CASE_METHOD(TinyMeteor, "METEOR works where nothing can be cached") {
  const ScopedVariable blocked("VTX_CACHE", cache.write("a file", ""));
  CHECK_THAT(pair_score<MeteorEn>("a dog", "a dog", {.meteor_data = data}), near(1));
}

TEST_CASE_METHOD(TinyMeteor, "Without sound data English METEOR is unavailable, not 0") {
  std::string cause;
  SECTION("absent") {
    std::filesystem::remove_all(data);
    cause = "meteor-1.5.jar is not in";
  }
  SECTION("cut short") {
    std::filesystem::resize_file(data / "data/paraphrase-en.gz", 50);
    cause = "paraphrase-en.gz";
  }
  SECTION("not a jar") {
    write_atomically(data / "meteor-1.5.jar", "<html>", Durability::cached);
    cause = "damaged or is not METEOR 1.5";
  }
  const CaptionScorer scorer = standard_caption_scorer(CaptionReferences(two_clips), "en");
  const JsonObject scores = scorer(two_hypotheses);
  CHECK(scores.at("meteor_en").is_null());
  CHECK(scores.at("meteor_independent").as_double() > 0);
  CHECK_THAT(member<std::string>(scorer.unavailable(), "meteor_en"), ContainsSubstring(cause));
}

TEST_CASE_METHOD(TinyMeteor, "The language chooses METEOR's variants") {
  const auto variants = [](std::string_view language) {
    std::string keys;
    for (const auto& score :
         standard_caption_scorer(CaptionReferences(two_clips), language)(two_hypotheses)) {
      if (score.key().starts_with("meteor")) keys += score.key().substr(6);
    }
    return keys;
  };
  CHECK(variants("en") == "_en");
  CHECK(variants("id") == "_en_id");
  CHECK(variants("de") == "_independent");
}

TEST_CASE("Indonesian METEOR matches stems and reduplications, and takes overrides") {
  CHECK_THAT(pair_score<MeteorId>("Anak-anak memotong bawang.", "anak dipotong bawang"), near(2.0 / 3));
  CHECK_THAT(pair_score<MeteorId>("berlari-lari", "lari"), near(0.5));
  // Precision 1.5 / 2, recall 1.5 / 3, two chunks of one word.
  CHECK_THAT(pair_score<MeteorId>("pria memotong", "pria sedang dipotong"),
             near(0.75 * 0.5 / (0.75 * 0.75 + 0.25 * 0.5) * (1 - 0.7)));

  const TemporaryFolder folder;
  CHECK(pair_score<MeteorId>("memasak", "dimasak") == 0);
  const CaptionMetricOptions options{.stem_overrides = folder.write("stems", "\r\nMemasak;masak\r\n")};
  CHECK_THAT(pair_score<MeteorId>("memasak", "dimasak", options), near(0.5));
  CHECK_THROWS_WITH(pair_score<MeteorId>("a", "a", {.stem_overrides = folder.write("bad", "a b\nc\n")}),
                    ContainsSubstring("bad:2: expected a word and its stem"));
}
