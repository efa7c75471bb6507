#include <ATen/ATen.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/models/concept_model.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/train/retrieval_split.hpp>

#include "support/aligned.hpp"
#include "support/search.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

std::span<const float> row_of(const at::Tensor& matrix, std::int64_t row) {
  return {matrix[row].const_data_ptr<float>(), static_cast<std::size_t>(matrix.size(1))};
}

/// Up to 30 s long, as MSR-VTT's are.
std::vector<Sample> add_captioned_clips(const Collection& own) {
  std::vector<Sample> samples;
  for (const char* caption : {"hitam", "layar merah", "hijau", "kuning terang", "biru", "ungu", "toska"}) {
    const int number = static_cast<int>(samples.size());
    const std::string id = std::to_string(number);
    samples.push_back({id, {own.add(id + ".mp4", number, 5 * number + (number == 0 ? 1 : 0))}, {caption}});
  }
  return samples;
}

std::shared_ptr<ConceptModel> tiny_concept_model() {
  return std::make_shared<ConceptModel>(load_visual_tower(tiny_tower("vit"), {}),
                                        load_text_tower(tiny_tower("distilbert"), {}), TensorCache::none());
}

void check_search_gives(const Collection& own, const std::string& query, const at::Tensor& scores) {
  const auto hits = own.searcher().find(query, {.top = 100});
  const at::Tensor order = scores.argsort(0, /*descending=*/true);
  REQUIRE(std::ssize(hits) == scores.size(0));
  for (std::int64_t rank = 0; rank < scores.size(0); ++rank) {
    const auto clip = order[rank].item<std::int64_t>();
    CHECK(hits[rank].moment.video.path.stem() == std::to_string(clip));
    CHECK_THAT(hits[rank].score, WithinAbs(scores[clip].item<double>(), 1e-5));
  }
}

}  // namespace

TEST_CASE("The coarse search keeps the exact neighbours, whatever the vectors' lengths") {
  for (const std::int64_t width : {3, 100, 1500}) {
    CAPTURE(width);
    const std::int64_t count = 4500;
    const at::Tensor vectors =
        random_normal({count, width}, Random{1}) * random_normal({count, 1}, Random{2}).exp();
    const at::Tensor queries = random_normal({3, width}, Random{3});
    CoarseIndex index;
    for (std::int64_t i = 0; i < count; ++i) index.add(row_of(vectors, i));
    for (const auto measure : {CoarseIndex::Measure::inner_product, CoarseIndex::Measure::cosine}) {
      const at::Tensor exact =
          queries.mm((measure == CoarseIndex::Measure::cosine ? unit_length(vectors) : vectors).t());
      for (std::int64_t query = 0; query < queries.size(0); ++query) {
        const auto found = index.nearest(row_of(queries, query), 40, measure);
        CHECK(found.size() == 40);
        CHECK(at::isin(std::get<1>(exact[query].topk(10)), at::tensor(found)).all().item<bool>());
      }
    }
  }
}

TEST_CASE("The coarse search copes with ties, zeros, extremes and nothing") {
  CoarseIndex index;
  const std::vector<float> ones(4096, 1), zeros(4096, 0), opposite(4096, -1);
  CHECK(index.nearest(ones, 5).empty());
  for (const auto& vector : {opposite, zeros, ones, ones, ones, ones, ones}) index.add(vector);
  CHECK(index.nearest(ones, 2) == std::vector<std::int64_t>{2, 3});
  CHECK(index.nearest(ones, 99) == std::vector<std::int64_t>{2, 3, 4, 5, 6, 1, 0});
  CHECK(index.nearest(zeros, 1) == std::vector<std::int64_t>{0});
  CHECK_THROWS_WITH(index.add(std::vector<float>(4096, NAN)), ContainsSubstring("not finite"));
  CHECK_THROWS_WITH(index.nearest(std::vector<float>(5), 1), ContainsSubstring("5 wide"));
}

TEST_CASE("A trained model's search ranks are those of its evaluation") {
  Collection own;
  const std::vector<Sample> samples = add_captioned_clips(own);
  own.update();
  Problems problems;
  auto scores =
      RetrievalSplit(dynamic_cast<const Retriever&>(*own.model), samples, TensorCache::none(), problems)
          .scores();
  const at::Tensor evaluated = at::from_blob(scores.data(), {std::ssize(samples), std::ssize(samples)});
  for (std::int64_t i = 0; i < std::ssize(samples); ++i)
    check_search_gives(own, samples[i].captions[0], evaluated[i]);
}

TEST_CASE("An aligned model's search agrees with its evaluation, and likeness leaves out the hub term") {
  Collection own;
  own.model = random_aligned_model();
  const std::vector<Sample> samples = add_captioned_clips(own);
  own.update();
  auto scores = score_samples(*own.model, samples, TensorCache::none());
  const at::Tensor evaluated = at::from_blob(scores.data(), {std::ssize(samples), std::ssize(samples)});
  for (std::int64_t i = 0; i < std::ssize(samples); ++i)
    check_search_gives(own, samples[i].captions[0], evaluated[i]);
  CHECK(vtx::detail::Database(own.index.path()).integer("SELECT count(*) FROM parts") == 0);

  Problems problems;
  const at::Tensor plain =
      random_aligned_model(/*beta=*/0)->embed(samples, TensorCache::none(), problems).whole;
  Searcher searcher = own.searcher();
  std::vector<Hit> hits = searcher.find_like(samples[2].clip);
  REQUIRE(hits.at(0).moment.video.path.stem() == "2");
  std::ranges::copy(searcher.find_like(hits[0].moment), std::back_inserter(hits));
  CHECK(hits.size() == 2 * samples.size() - 1);
  for (const auto& [moment, score] : hits) {
    const at::Tensor cosine = at::cosine_similarity(plain[2], plain[std::stoi(moment.video.path.stem())], 0);
    CHECK_THAT(score, WithinAbs(cosine.item<double>(), 1e-5));
  }
}

TEST_CASE("The concepts model follows its definition, in evaluation and in search") {
  Collection own;
  own.model = tiny_concept_model();
  const std::vector<Sample> samples = add_captioned_clips(own);
  const std::vector<std::string> query{"layar merah"};

  const auto visual = load_visual_tower(tiny_tower("vit"), {});
  const auto text = load_text_tower(tiny_tower("distilbert"), {});
  std::vector<std::string> prompts;
  for (const std::string& label : visual->classifier->labels()) prompts.push_back("a video of " + label);
  const at::Tensor classes = unit_length(embed_sentences(*text, prompts));
  Problems problems;
  const Ragged frames =
      encode_clips(*visual, clips_of(samples), {frame_sampling<OnePerSecond<12>>()}, problems);
  const at::Tensor shares = frames.with((visual->classifier->logits(frames.rows) / 4).softmax(1)).means();
  const at::Tensor clips = unit_length(shares.mm(classes - classes.mean(0)));
  const at::Tensor expected = at::cosine_similarity(
      unit_length(embed_sentences(*text, query)) - classes.mean(0), clips - 0.6 * clips.mean(0));

  const auto none = TensorCache::none();
  const at::Tensor scores =
      own.model->scores(own.model->embed(query, none), own.model->embed(samples, none, problems))[0];
  CHECK(at::allclose(scores, expected, 0, 1e-4));
  own.update();
  check_search_gives(own, query[0], scores);
}

TEST_CASE("An index of one clip tells queries apart") {
  Collection own;
  own.model = tiny_concept_model();
  own.add("only.mp4", 1);
  own.update();
  Searcher searcher = own.searcher();
  CHECK(std::abs(searcher.find("merah").at(0).score - searcher.find("seekor kucing").at(0).score) > 1e-3);
}

TEST_CASE("An example clip or picture finds its moment in a long video") {
  Collection own;
  own.add("green.mp4", 2);
  const auto scene = [](int second) {
    Image image = Image::black(32, 32);
    const int channel = second >= 20 && second < 30 ? 0 : 2;
    for (std::size_t i = channel; i < image.pixels.size(); i += 3) image.pixels[i] = 200;
    return image;
  };
  write_video(own.videos / "long.mp4", 52, scene, {.frame_rate = 1});
  own.update();
  Searcher searcher = own.searcher();
  for (const char* example : {"preview/red.png", "preview/red.jpg", "preview/tone.avi"}) {
    const Moment best = searcher.find_like(Clip{fixture(example)}).at(0).moment;
    CHECK(best.video.path.filename() == "long.mp4");
    CHECK((best.start_s == 20 && best.end_s == 30));
    CHECK(searcher.find_like(best).size() == 1);
  }
  CHECK(searcher.find("merah").size() == 6);
  CHECK(searcher.find("merah", {.per_video = 2}).size() == 3);
  CHECK_THROWS_WITH(searcher.find_like(Clip{"absent.jpg"}), ContainsSubstring("absent.jpg"));
  CHECK_THROWS_AS(searcher.find(" \t"), UsageError);
  CHECK_THROWS_AS(searcher.find(std::string(max_query_bytes + 1, 'a')), UsageError);
}

TEST_CASE("A searcher follows the index as it is updated") {
  Collection own;
  Searcher searcher = own.searcher();
  CHECK(searcher.find("merah").empty());
  own.add("a.mp4", 1);
  own.add("b.mp4", 2);
  own.update();
  CHECK(searcher.find("merah").size() == 2);
  std::filesystem::remove(own.videos / "a.mp4");
  own.update();
  CHECK(searcher.find("merah").size() == 1);
}
