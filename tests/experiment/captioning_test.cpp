#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/captioning.hpp>
#include <vtx/encoders/word_embeddings.hpp>
#include <vtx/experiment/results_table.hpp>
#include <vtx/models/saved_retriever.hpp>

#include "support/caption_run.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

static_assert(CaptionMetrics<CaptionMetricSet<RougeL, CiderD>> && !CaptionMetrics<CaptionMetricSet<RougeL>>);

TEST_CASE("The schedule is the paper's on its set, and scales for smaller ones") {
  const auto scaled = [](std::int64_t captions, VnsGruOptions options = {}) {
    const auto [batch, rate, decay] = scale_schedule(options, captions);
    return std::format("{} {:.2g} {:.0f}", batch, rate, decay);
  };
  CHECK(scaled(48'774) == "128 0.0003 1000");
  CHECK(scaled(500'000) == "128 0.0003 1000");
  CHECK(scaled(24'387) == "128 0.0006 500");
  CHECK(scaled(12'000) == "128 0.0012 246");
  CHECK(scaled(6'000) == "64 0.0012 246");
  CHECK(scaled(488) == "16 0.0012 80");
  CHECK(scaled(488, {.schedule_captions = 0}) == "128 0.0003 1000");
}

TEST_CASE("Words without a vector get distinct ones, which depend on their spelling alone") {
  const test::TemporaryFolder folder;
  const Path file = folder.write("words.vec", "2 3\nkucing 1 2 2\nlain 0 0 1\n");
  const at::Tensor vectors = word_embeddings(Vocabulary({"anjing", "kucing", "ikan"}), file);
  CHECK(at::equal(vectors[3], at::tensor({1.0F, 2.0F, 2.0F})));
  CHECK(at::pdist(vectors).min().item<double>() > 0.1);
  CHECK(at::equal(word_embeddings(Vocabulary({"ikan", "kucing"}), file)[2], vectors[4]));
  CHECK_THROWS_WITH(word_embeddings(Vocabulary({"dog"}), file),
                    ContainsSubstring("is it for their language?"));
}

#ifdef VTX_WITH_FFMPEG

using test::CaptionRun;
using test::TinyVnsGru;

TEST_CASE_METHOD(CaptionRun,
                 "A captioner learns, and once saved describes each video as it did in the batch") {
  const std::string beams = GENERATE("beams=1", "beams=3"), precision = beams == "beams=1" ? "auto" : "fp32";
  const Json result = run({"--set", beams, "--precision", precision});
  CHECK(result.at_pointer("/metrics/rouge_l").to_number<double>() > 0.8);
  CHECK(result.at_pointer("/metrics/distinct_share").to_number<double>() > 0.7);
  CHECK(find_member(result.at("details"), "warnings") == nullptr);

  std::filesystem::rename(model, out / "moved");
  std::filesystem::remove(data / "captions.id.csv");
  const auto saved = load_captioner(out / "moved", RuntimeOptions{.precision = precision}.start());
  for (const auto& [id, caption] : result.at_pointer("/details/captions").as_object()) {
    Problems problems;
    const std::vector clips{Clip{data / (std::string(id) + ".mp4")}};
    CHECK(saved->caption(saved->read(clips, TensorCache::none(), problems)).at(0) == caption.as_string());
  }

  CHECK(saved->fitted_ids().size() == 16);
  CHECK_THROWS_WITH(saved->require_unseen(std::vector<Sample>{{"clip20"}, {"clip3"}}),
                    ContainsSubstring("1 of the 2 clips to score, such as clip3"));
  CHECK_THROWS_WITH(load_retriever(out / "moved", {}), ContainsSubstring("for captioning, not retrieval"));
  write_tensors(out / "moved/captioner.safetensors", {});
  CHECK_THROWS_WITH(load_captioner(out / "moved", {}), ContainsSubstring("needs network.word_vectors"));
}

TEST_CASE_METHOD(CaptionRun,
                 "Test captions change no weight of the captioner or its tagger, and the seed does") {
  const Json chosen = run({"--epochs", "4"}).at_pointer("/details/chosen_epoch");
  const std::string weights = saved_weights();
  data.write("captions.id.csv", read_text(data / "captions.id.csv") + "clip31,test,layar merah yang lain\n");
  CHECK(run({"--epochs", "4"}).at_pointer("/details/chosen_epoch") == chosen);
  CHECK((saved_weights() == weights));
  run({"--epochs", "4", "--seed", "1"});
  CHECK((saved_weights() != weights));
}

TEST_CASE_METHOD(CaptionRun, "A row that takes the teacher phase from another ends as it would alone") {
  const Row own = row<TinyVnsGru<Keywords::target, Exponential>>("Row");
  const Json alone = run({"--epochs", "10"}, {own}).at_pointer("/details/history");
  const std::string weights = saved_weights();
  CHECK(run({"--epochs", "10"}, {row<TinyVnsGru<Keywords::none>>("Plain"),
                                 row<TinyVnsGru<Keywords::target, Fixed<1>>>("First"), own})
            .at_pointer("/details/history") == alone);
  CHECK((saved_weights() == weights));
  for (const auto& entry : std::filesystem::directory_iterator(out.path())) {
    CHECK(!entry.path().filename().string().starts_with("shared"));
  }
}

TEST_CASE_METHOD(CaptionRun, "English keywords come from the English captions, and need them") {
  const Row english = row<TinyVnsGru<Keywords::english>>("Row");
  CHECK_THROWS_WITH(run({}, {english}), ContainsSubstring("--set keywords=target"));
  std::string captions = "video,caption\n";
  for (int clip = 0; clip < 32; ++clip)
    captions += std::format("clip{},a {}\n", clip, clip < 16 ? "screen" : "secret");
  data.write("captions.en.csv", captions);
  run({"--epochs", "0", "--language", "id"}, {english});
  CHECK(read_json(model / "model.json").at_pointer("/tagger/keywords") == JsonArray{"screen"});
}

TEST_CASE_METHOD(CaptionRun, "Imported features train a captioner, unless they are constant or not finite") {
  import_features([](int clip) {
    return std::vector<float>{1.0F * (clip & 1), 1.0F * (clip & 2), 1.0F * (clip & 4), 7};
  });
  CHECK(run().at_pointer("/metrics/rouge_l").to_number<double>() > 0.8);
  import_features([](int /*clip*/) { return std::vector<float>{1, 2}; });
  CHECK_THROWS_WITH(run(), ContainsSubstring("all 16 training clips have the same features"));
  import_features([](int clip) { return std::vector<float>{clip == 27 ? NAN : 1.0F * clip}; });
  CHECK_THROWS_WITH(run(), ContainsSubstring("clip27") && ContainsSubstring("NaN"));
}

TEST_CASE_METHOD(CaptionRun,
                 "When a rising rate makes training collapse, that is reported and the best epoch stays") {
  Problems problems;
  const Dataset dataset = load_dataset({data.path()}, problems);
  run();
  const auto captioner = load_captioner(model, {});
  const auto read = [&](Split split) { return captioner->read(dataset[split], TensorCache()); };
  CaptionPolicies policies = CaptionPolicies::of<TinyVnsGru<>>();
  policies.objective.batch_size = 32;
  const CaptionScorer scorer = policies.scorer(references_of(dataset[Split::validation]));
  const auto score = [&](const ClipStreams& clips, const JsonObject& details = {}) {
    return score_captioner(*captioner, clips, dataset[Split::validation], scorer, 0, details);
  };
  const JsonObject before = score(read(Split::validation)).metrics;

  AdamW optimizer({{trainable_state_of(captioner->network()), 100}});
  const JsonObject details = fit_captioner(
      {.dataset = dataset, .folder = out / "again", .checkpoint_folder = out / "again"}, *captioner,
      CaptionedClips::of(*captioner, dataset[Split::train], read(Split::train)), read(Split::validation),
      policies, optimizer,
      {.epochs = 4, .schedule = [](std::int64_t step, std::int64_t /*total*/) { return step > 0 ? 1 : 0; }});
  const RowResult after = score(read(Split::validation), details);
  CHECK(after.metrics == before);
  CHECK_THAT(format_table(results_table("", {&after, 1})), ContainsSubstring("training collapsed"));

  const RowResult same = score(read(Split::validation).select(std::vector<std::int64_t>(8)));
  CHECK(same.metrics.at("distinct_share") == 0.125);
  CHECK_THAT(format_json(same.details.at("warnings")), ContainsSubstring("every clip got the same caption"));
}

#endif
