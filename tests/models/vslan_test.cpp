#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/vslan_network.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace vtx;

namespace {

// The model and the batch of fixtures/make_vslan.py.
struct VslanReference {
  TensorMap stored = read_tensors(test::fixture("vslan.safetensors")).tensors;
  VslanNetwork network{{{7, 10}, 11, 16, 2, {3, 6, 5, 3, 6}}, at::kFloat, Random{0}};
  ClipStreams clips{{{stored.at("stream0"), {0, 3, 4, 6}}, {stored.at("stream1"), {0, 1, 5, 7}}}};
  std::vector<std::int64_t> owners{0, 0, 1, 2};
  Ragged captions{at::tensor({4L, 9L, 2L, 0L, 7L, 0L, 3L, 3L, 10L, 5L, 8L, 0L, 0L}), {0, 4, 6, 12, 13}};
  std::vector<Random> keys{Random{0}, Random{1}, Random{2}, Random{3}};
  std::vector<Random> clip_keys{Random{5}, Random{5}, Random{6}, Random{7}};

  VslanReference() { restore(state_of(network), stored, "the fixture"); }

  TokenLosses read(std::int64_t first, std::int64_t last, double dropout) const {
    const Ragged own = captions.slice(first, last);
    const auto part = [&](const auto& all) { return std::span(all).subspan(first, last - first); };
    return network.losses(
        {clips, part(owners), own, own.rows.remainder(3), {dropout, part(keys)}, part(clip_keys), 0.4});
  }
};

}  // namespace

TEST_CASE_METHOD(VslanReference, "VSLAN's losses and gradients are those of the PyTorch model") {
  const auto [words, tags] = read(0, 4, 0);
  CHECK(test::distance(words, stored.at("word_losses")) < 1e-4);
  CHECK(test::distance(tags, stored.at("tag_losses")) < 1e-4);
  (words + tags).mean().backward();
  for (const auto& [name, weight] : state_of(network)) {
    CAPTURE(name);
    const at::Tensor& expected = stored.at("gradient." + name);
    CHECK(test::distance(weight.grad(), expected) < 1e-3 * expected.abs().max().item<double>());
  }
}

TEST_CASE_METHOD(VslanReference, "Without tags VSLAN follows its own plan, whether it scores or writes") {
  const Ragged expected = captions.with(stored.at("planned_losses"));
  CHECK(test::distance(network.token_losses(clips.select(owners), captions, {}), expected.rows) < 1e-4);

  // The second clip's caption, among rows that are repeated, swapped and dropped.
  const at::NoGradGuard no_gradients;
  const auto decoder = network.start(clips);
  using Ids = std::vector<std::int64_t>;
  const at::Tensor logits =
      at::stack({decoder->first_logits()[1], decoder->next_logits(Ids{1, 2, 1}, Ids{5, 5, 3})[2],
                 decoder->next_logits(Ids{2, 0}, Ids{3, 4})[0]});
  CHECK(test::distance(at::cross_entropy_loss(logits, at::tensor({3L, 3L, 10L}), {}, at::Reduction::None),
                       expected.rows.slice(0, 6, 9)) < 1e-4);
}

TEST_CASE_METHOD(VslanReference, "A caption's dropout and latent draws do not depend on its batch") {
  const TokenLosses whole = read(0, 4, 0.5), head = read(0, 1, 0.5), tail = read(1, 4, 0.5);
  CHECK(test::distance(at::cat({head.words, tail.words}), whole.words) < 1e-4);
  CHECK(test::distance(at::cat({head.own, tail.own}), whole.own) < 1e-4);
  CHECK(test::distance(whole.words, stored.at("word_losses")) > 0.1);
}

TEST_CASE_METHOD(VslanReference, "A drawn syntax code depends on its clip and its key alone") {
  const at::NoGradGuard no_gradients;
  const auto logits = [&](const std::vector<std::int64_t>& chosen, const std::vector<Random>& own) {
    return network.start_drawn(clips.select(chosen), own)->first_logits();
  };
  const at::Tensor together = logits({0, 2}, keys);
  CHECK(test::distance(together[3], logits({2}, {keys[3]})[0]) < 1e-5);
  CHECK(test::distance(together[3], together[2]) > 1e-2);
}

TEST_CASE("With plan dropout, some sentences are read without a code, and only a drawn plan has one") {
  const SyntaxEncoder encoder(
      {.tags = 3, .width = 6, .tag_width = 5, .latent_width = 3, .plan_dropout = 0.25}, 8, at::kFloat,
      Random{0});
  std::vector<Random> keys(200, Random{0});
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = keys[i].fork(i);
  const at::Tensor video = random_normal({200, 8}, Random{1});
  const auto zero_rows = [](const at::Tensor& codes) { return codes.eq(0).all(1).sum().item<int>(); };
  const Ragged tags = Ragged::of_equal(at::zeros({200, 1}, at::kLong));
  CHECK(std::abs(zero_rows(encoder.read(video, tags, keys, 1).codes) - 50) < 20);
  CHECK(zero_rows(encoder.plan(video)) == 200);
  CHECK(zero_rows(encoder.plan(video, keys)) == 0);
}

#ifdef VTX_WITH_FFMPEG
TEST_CASE("A VSLAN of format version 1 writes what it wrote when it was saved, unless it is damaged") {
  const auto model = load_captioner(test::fixture("formats/vslan-1"), {});
  Problems problems;
  const ClipStreams clip =
      model->read(std::vector{Clip{test::fixture("video/open_gop.mp4")}}, TensorCache::none(), problems);
  CHECK(model->caption(clip).at(0) == "animasi sebuah lingkaran berwarna kuning dengan latar belakang hitam");

  const test::TemporaryFolder folder;
  std::filesystem::copy(test::fixture("formats/vslan-1"), folder.path(),
                        std::filesystem::copy_options::recursive);
  const auto load_with = [&](std::string_view pointer, const Json& value) {
    Json description = read_json(test::fixture("formats/vslan-1/model.json"));
    description.set_at_pointer(pointer, value);
    write_json(folder / "model.json", description);
    load_captioner(folder.path(), {});
  };
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(load_with("/heads", 3), ContainsSubstring("multiple of 4 times the 3 heads"));
  CHECK_THROWS_WITH(load_with("/syntax/width", 1 << 30), ContainsSubstring("width must be from 1 to"));
  CHECK_THROWS_WITH(load_with("/syntax/plan_dropout", -1), ContainsSubstring("must be from 0 to 1"));
  CHECK_THROWS_WITH(load_with("/features/streams/0/tower", 5), ContainsSubstring("tower 6 of 1"));
}
#endif
