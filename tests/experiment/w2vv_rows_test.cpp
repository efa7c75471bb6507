#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/toy_sounds.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

#include "support/colour_run.hpp"
#include "support/tensors.hpp"
#include "support/w2vv.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_FFMPEG

namespace {

template <Fusion Kind, TagSources Tags = TagSources{}>
struct FusedW2vv : test::TinyW2vv {
  static constexpr Fusion fusion = Kind;
  static constexpr TagSources refinement = Tags;
};

struct ListeningW2vv : test::TinyW2vv {
  using Audio = BagOfAudioWords<32>;
};

struct W2vvRows : test::ColourRun {
  W2vvRows() { visual += "," + test::fixture("towers/dinov2").string(); }

  std::vector<Sample> samples(Split split = Split::test) const {
    Problems problems;
    return load_dataset({.folder = data.path()}, problems)[split];
  }
  static double figure(const Json& results, int row, const std::string& key) {
    return results.at_pointer(std::format("/rows/{}/metrics/{}", row, key)).to_number<double>();
  }
  at::Tensor scores_of(const RetrievalModel& saved) const {
    Problems problems;
    return saved.scores(saved.embed(captions_of(samples()), TensorCache::none()),
                        saved.embed(samples(), TensorCache::none(), problems));
  }
  void check_saved_model(const Json& results, int row, const Path& folder) const {
    const auto scores = score_samples(*load_retrieval_model(folder, {}), samples(), TensorCache::none());
    const Ranks ranks = rank_retrieval(scores, caption_owners(samples())).t2v;
    CHECK(JsonArray(ranks.begin(), ranks.end()) ==
          results.at_pointer(std::format("/rows/{}/details/t2v_ranks", row)));
  }
};

}  // namespace

TEST_CASE_METHOD(W2vvRows, "Both losses learn colours, and a saved model ranks as its row did") {
  const Json results = run({}, {row<test::TinyW2vv>("Row"), row<test::TinyW2vvPlusPlus>("Plus")});
  for (const int row : {0, 1}) CHECK(figure(results, row, "v2t_mir") >= 0.8);
  check_saved_model(results, 0, model);
  check_saved_model(results, 1, out / "plus/model");
  CHECK_NOTHROW(require_held_out(model, samples()));
  CHECK_THROWS_WITH(require_held_out(model, samples(Split::train)), ContainsSubstring("was trained on 16"));
}

TEST_CASE_METHOD(W2vvRows, "Rows keep the sampler of --frames, and fusion warns of a single tower") {
  visual = test::fixture("towers/vit");
  const Json results = run({"--frames", "uniform:2", "--epochs", "0"},
                           {row<FusedW2vv<Fusion::scores>>("Row"), row<test::TinyLstm<{}>>("Captions")});
  for (const Path& folder : {model, out / "captions/model"})
    CHECK(read_json(folder / "model.json").at_pointer("/features/sources/0/frames") == "uniform:2");
  CHECK_THAT(format_json(results.at_pointer("/rows/0/details/warnings")),
             ContainsSubstring("nothing to fuse"));
}

TEST_CASE_METHOD(W2vvRows, "Fusion and refinement add to the networks that each row would train alone") {
  // The networks learn so little that the tags have something to add.
  const std::vector<std::string> settings{"--set=tagger_epochs=5", "--set=neighbours=2",
                                          "--set=learning_rate=1e-4", "--epochs=1"};
  const Json results =
      run(settings, {row<FusedW2vv<Fusion::ranks>>("Ranks"), row<FusedW2vv<Fusion::scores>>("Scores"),
                     row<FusedW2vv<Fusion::scores, test::all_tags>>("Row")});
  CHECK(results.at_pointer("/rows/0/model").is_null());
  CHECK(figure(results, 2, "v2t_mir") > figure(results, 1, "v2t_mir"));
  check_saved_model(results, 2, model);

  auto single = *std::dynamic_pointer_cast<W2vvRetriever>(load_retrieval_model(out / "scores/model", {}));
  const at::Tensor fused = scores_of(single);
  at::Tensor mean = at::zeros_like(fused);
  for (const auto& member : std::vector(single.members)) {
    single.members = {{member.network, member.source}};
    mean += scores_of(single) / 2;
  }
  CHECK(test::distance(fused, mean) < 1e-5);

  const std::string shared = saved_weights();
  run(settings, {row<FusedW2vv<Fusion::scores, test::all_tags>>("Row")});
  CHECK((saved_weights() == shared));
}

TEST_CASE_METHOD(W2vvRows, "Sound tells apart clips that look the same") {
  CHECK_THROWS_WITH(run({}, {row<ListeningW2vv>("Row")}),
                    ContainsSubstring("no training clip has a sound track"));
  for (int clip = 0; clip < 32; ++clip) {
    const Path file = data / std::format("clip{}.mp4", clip);
    std::filesystem::remove(file);
    write_video(Path(file).replace_extension(".mkv"), 2, [](int) { return Image::black(32, 32); },
                {.frame_rate = 2,
                 .sound = vtx::detail::play_toy_sound(vtx::detail::toy_sounds().at(clip % 8), 1,
                                                      Random{0}.fork(clip))});
  }
  const Json results = run({}, {row<test::TinyW2vv>("Deaf"), row<ListeningW2vv>("Row")});
  CHECK(figure(results, 0, "t2v_r1") <= 25);
  CHECK(figure(results, 1, "t2v_r1") >= 60);
  check_saved_model(results, 1, model);

  Problems problems;
  const std::vector<Sample> others{{.clip = {test::fixture("video/open_gop.mp4")}},
                                   {.clip = {data / "absent.mp4"}}};
  const Encoded embedded = load_retrieval_model(model, {})->embed(others, TensorCache::none(), problems);
  CHECK(embedded.parts.offsets == std::vector<std::int64_t>{0, 1, 1});
  CHECK(!problems.empty());
}

TEST_CASE_METHOD(W2vvRows, "Training sets are those of --data and --train, or else halves") {
  Problems problems;
  RowContext context{.dataset = load_dataset({.folder = data.path()}, problems), .data_folder = data.path()};
  const auto ids = [&](void (*choose)(RowContext&)) {
    RowContext own = context;
    choose(own);
    std::string all;
    for (const Sample& sample : own.dataset[Split::train]) all += sample.id.substr(4) + " ";
    return all;
  };
  CHECK(ids(first_training_set) == "0 1 10 11 12 13 14 15 ");
  CHECK(ids(second_training_set) == "2 3 4 5 6 7 8 9 ");
  context.other_data_folders = {out.path()};
  context.dataset.splits[0].insert(context.dataset.splits[0].begin(), {.id = "clip99", .captions = {"lain"}});
  CHECK(ids(second_training_set) == "99 ");
  CHECK(ids(first_training_set) == "0 1 10 11 12 13 14 15 2 3 4 5 6 7 8 9 ");
}

TEST_CASE_METHOD(W2vvRows, "The LSTM names colours, and tags choose among the beams of an untrained one") {
  const auto captions = [&](const Captioner& saved) {
    const std::vector<Sample> test = samples();
    const auto texts = saved.caption(saved.read(test, TensorCache::none()));
    JsonObject by_id;
    for (std::size_t i = 0; i < test.size(); ++i) by_id[test[i].id] = texts[i];
    return by_id;
  };
  const Json trained = run({"--set", "tagger_epochs=5", "--set", "neighbours=2"},
                           {row<test::TinyLstm<{}>>("Plain"),
                            row<test::TinyLstm<{.sources = test::all_tags, .embeds = true}>>("Row")});
  for (const int row : {0, 1}) CHECK(figure(trained, row, "cider_d") > 2);
  CHECK(captions(*load_captioner(model, {})) == trained.at_pointer("/rows/1/details/captions"));
  CHECK_THROWS_WITH(load_captioner(model, {})->require_unseen(samples(Split::train)),
                    ContainsSubstring("was fitted on"));

  const Json untrained =
      run({"--epochs", "0", "--set", "beams=20", "--set", "max_words=1", "--set", "neighbours=2"},
          {row<test::TinyLstm<{}>>("Plain"), row<test::TinyLstm<{{.neighbours = true}}>>("Row")});
  CHECK(figure(untrained, 1, "cider_d") > figure(untrained, 0, "cider_d") + 1);
  CHECK(captions(*load_captioner(model, {})) == untrained.at_pointer("/rows/1/details/captions"));
}

#endif
