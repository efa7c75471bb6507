#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/experiment/evaluate_command.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

#include "support/colour_run.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_FFMPEG

namespace {

struct ClosedForm {
  using Model = Aligned<Fused<AnyVisual, AnyVisual>, Fused<AnyText, AnyText>>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
};

// The colour dataset, with a second language in which "layar" is "screen".
struct AlignedRun : test::ColourRun {
  AlignedRun() {
    visual += "," + test::fixture("towers/dinov2").string();
    text += "," + test::fixture("towers/xlm-roberta").string();
    data.write("captions.en.csv", replaced("captions.id.csv", "layar", "screen"));
  }
  std::string replaced(const std::string& file, const std::string& from, const std::string& to) const {
    return boost::replace_all_copy(read_bytes(data / file), from, to);
  }
  Json fit(std::vector<std::string> arguments = {}) const {
    return run(std::move(arguments), {row<ClosedForm>("Row")}).at_pointer("/rows/0");
  }
  std::vector<Sample> samples(Split split) const {
    Problems problems;
    return load_dataset({.folder = data.path(), .language = "id"}, problems)[split];
  }
};

}  // namespace

TEST_CASE_METHOD(AlignedRun, "The closed form learns colours, and its saved model scores each query alone") {
  const Json result = fit();
  CHECK(result.at_pointer("/metrics/t2v_r1").to_number<double>() >= 75);
  CHECK(result.at_pointer("/metrics/en_t2v_r1").to_number<double>() >= 75);
  const auto saved = load_retrieval_model(model, {});
  const auto clips = samples(Split::test);
  const auto scores = score_samples(*saved, clips, TensorCache::none());
  const RetrievalRanks ranks = rank_retrieval(scores, caption_owners(clips));
  CHECK(JsonArray(ranks.t2v.begin(), ranks.t2v.end()) == result.at_pointer("/details/t2v_ranks"));
  CHECK(std::abs(score_samples(*saved, std::span(clips).subspan(3, 1), TensorCache::none())(1, 0) -
                 scores(7, 3)) < 1e-4);
}

TEST_CASE_METHOD(AlignedRun, "The hub term is QB-Norm's inverted softmax over the training captions") {
  const auto scores_of = [&](const std::vector<std::string>& queries) {
    Problems problems;
    const auto saved = load_retrieval_model(model, {});
    return saved->scores(saved->embed(queries, TensorCache::none()),
                         saved->embed(samples(Split::test), TensorCache::none(), problems));
  };
  const std::vector<std::string> queries{"biru", "layar merah"};
  fit({"--set", "beta=0"});
  const at::Tensor expected =
      (7 * scores_of(queries)).exp() / (7 * scores_of(captions_of(samples(Split::train)))).exp().mean(0);
  fit({"--set", "beta=7"});
  CHECK(test::distance(7 * scores_of(queries), expected.log()) < 1e-4);
}

TEST_CASE_METHOD(AlignedRun, "No text of a validation or test clip reaches the weights") {
  const test::TemporaryFolder more;
  const auto fit_with = [&](const std::string& sources, const std::string& targets) {
    const Json result = fit({"--set", "parallel_source=" + more.write("en.txt", sources).string(), "--set",
                             "parallel_target=" + more.write("id.txt", targets).string()});
    CHECK(result.at_pointer("/details/parallel_sentences") == 33);
    return saved_weights();
  };
  const std::string weights = fit_with("a three stars\n", "a tiga bintang\n");
  for (const char* file : {"captions.id.csv", "captions.en.csv"}) {
    data.write(file, replaced(file, ",test,", ",test,dua "));
    data.write(file, replaced(file, ",val,", ",val,satu "));
  }
  const bool same = weights == fit_with("a three stars\nclip30 a circle\nb Dua screen merah.\n",
                                        "a tiga bintang\nclip30 lingkaran\nb kotak\n");
  CHECK(same);
  const bool differs = weights != fit_with("a three stars\n", "a tiga kotak\n");
  CHECK(differs);
  CHECK_THROWS_WITH(fit_with("a one\n", "a satu\na dua\n"), ContainsSubstring("2 sentences for 'a'"));
}

TEST_CASE_METHOD(AlignedRun, "A dataset in one language needs no source captions") {
  std::filesystem::remove(data / "captions.en.csv");
  const Json result = fit({"--set", "robust=true", "--frames", "uniform:2"});
  CHECK(read_json(model / "model.json").at_pointer("/visual/frames") == "uniform:2");
  CHECK(result.at_pointer("/metrics/t2v_r1").to_number<double>() >= 75);
  CHECK(!result.at("metrics").as_object().contains("en_t2v_r1"));
}

TEST_CASE_METHOD(AlignedRun, "The closed form takes imported features, and both languages, with no video") {
  const test::TemporaryFolder features;
  for (const auto& split : {samples(Split::train), samples(Split::validation), samples(Split::test)}) {
    for (const Sample& sample : split) {
      std::vector<float> vector(16);
      for (const char letter : sample.captions.front()) ++vector[letter % 16];
      write_npy(features / (sample.id + ".npy"), vector, at::IntArrayRef{1, 16});
      std::filesystem::remove(sample.clip.path);
    }
  }
  visual.clear();
  const Json result = fit({"--visual-features", features.path()});
  CHECK(result.at_pointer("/details/towers/visual") == features.path().c_str());
  CHECK(result.at_pointer("/metrics/en_t2v_r1").to_number<double>() >= 75);
}

TEST_CASE_METHOD(test::ColourRun, "A model's training clips are never scored as held-out ones") {
  run({"--epochs", "1"});
  const test::TemporaryFolder other;
  const std::vector<std::string> evaluation{"--model", model, "--data", data.path()};
  CHECK_NOTHROW(evaluate_command(evaluation));
  data.write("captions.id.csv",
             boost::replace_all_copy(read_bytes(data / "captions.id.csv"), "clip1,train,", "clip1,test,"));
  CHECK_THROWS_WITH(evaluate_command(evaluation), ContainsSubstring("was trained on 1 of"));
  std::filesystem::copy(model, other.path(), std::filesystem::copy_options::recursive);
  CHECK_THROWS_WITH(run({"--init", other.path()}), ContainsSubstring("such as clip1"));
}

TEST_CASE_METHOD(test::ColourRun, "A head that starts aligned retrieves before any update") {
  const auto mean_rank = [&](const std::string& start) {
    return run({"--epochs", "0", "--set", "start_aligned=" + start})
        .at_pointer("/rows/0/metrics/t2v_mean_rank")
        .to_number<double>();
  };
  CHECK(mean_rank("false") > 3);
  CHECK(mean_rank("true") < 2);
}

TEST_CASE_METHOD(test::ColourRun, "Robust training lists a wrong caption and gives it little weight") {
  std::string captions = read_bytes(data / "captions.id.csv");
  boost::replace_all(captions, "layar ", "");
  data.write("captions.id.csv", captions + "clip1,train,merah\nclip1,train,=biru\n");
  run({"--epochs", "1"});
  const std::string plain = saved_weights();
  run({"--epochs", "1", "--set", "robust=true"});
  CHECK_THAT(read_bytes(out / "row/suspects.csv"), ContainsSubstring("clip1,'=biru"));
  const bool differs = saved_weights() != plain;
  CHECK(differs);
}

#endif

TEST_CASE("Corruption replaces its share of captions, and a larger share the same ones and more") {
  std::vector<Sample> clean;
  clean.reserve(200);
  for (int clip = 0; clip < 200; ++clip)
    clean.push_back({std::to_string(clip), {}, std::vector(10, std::to_string(clip))});
  const auto before = captions_of(clean), some = captions_of(corrupt_captions(clean, 0.2, Random{0})),
             more = captions_of(corrupt_captions(clean, 0.4, Random{0}));
  int in_some = 0, in_more = 0, in_both = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    in_some += some[i] != before[i] ? 1 : 0;
    in_more += more[i] != before[i] ? 1 : 0;
    in_both += some[i] != before[i] && some[i] == more[i] ? 1 : 0;
  }
  CHECK(std::abs(in_some - 400) < 60);
  CHECK(std::abs(in_more - 800) < 60);
  CHECK(in_both == in_some);
}
