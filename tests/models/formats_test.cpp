#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/saved_retrieval_model.hpp>
#include <vtx/models/saved_retriever.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("A retriever of format version 1 gives the scores that it gave when it was saved") {
  const auto model = load_retriever(test::fixture("formats/retriever-1"), {});
  const at::NoGradGuard no_gradients;
  const at::Tensor pixels = at::arange(2 * 24 * 24 * 3).remainder(251).to(at::kByte).view({2, 24, 24, 3});
  const TextTower& text = *model->parts().text;
  const std::vector<std::string> queries{"lingkaran merah", "tiga bintang biru"};
  const at::Tensor scores =
      model->scores(model->embed_texts(text.forward(text.tokenize(queries, 16))),
                    model->embed_clips({model->parts().visual->forward(pixels), {0, 2}}));
  CHECK(test::distance(scores.flatten(), at::tensor({0.238302F, 0.520672F})) < 1e-4);
}

#ifdef VTX_WITH_FFMPEG
TEST_CASE("An aligned model of format version 1 gives the scores that it gave when it was saved") {
  const auto model = load_retrieval_model(test::fixture("formats/aligned-1"), {});
  const std::vector<Sample> clips{
      {.clip = {test::fixture("video/open_gop.mp4")}, .captions = {"lingkaran merah", "tiga bintang biru"}}};
  const auto scores = score_samples(*model, clips, TensorCache::none());
  CHECK(std::abs(scores(0, 0) - (-0.7216)) < 1e-3);
  CHECK(std::abs(scores(1, 0) - (-0.1228)) < 1e-3);
}

TEST_CASE("A captioner of format version 1 writes the caption that it wrote when it was saved") {
  const auto model = load_captioner(test::fixture("formats/captioner-1"), {});
  const std::vector<Clip> clips{{test::fixture("video/open_gop.mp4")}};
  Problems problems;
  CHECK(model->caption(model->read(clips, TensorCache::none(), problems)).at(0) ==
        "animasi tiga bentuk berwarna di di latar belakang");
}

TEST_CASE("A retrieving captioner of format version 1 writes what it wrote in each language") {
  const auto model = load_captioner(test::fixture("formats/retrieving-captioner-1"), {});
  const std::vector<Clip> clips{{test::fixture("video/open_gop.mp4")}};
  const auto caption = [&] {
    Problems problems;
    return model->caption(model->read(clips, TensorCache::none(), problems)).at(0);
  };
  CHECK(model->consensus().has_value());
  CHECK(caption() == "pada latar hitam");
  model->choose_language("en");
  CHECK(caption() == "over a black background");
}
#endif

TEST_CASE("A model from a later release, or with tensors missing, is refused") {
  const test::TemporaryFolder folder;
  std::filesystem::copy(test::fixture("formats/retriever-1"), folder.path(),
                        std::filesystem::copy_options::recursive);
  TensorFile head = read_tensors(folder / "head.safetensors");
  head.tensors.erase("similarity.local");
  write_tensors(folder / "head.safetensors", head);
  CHECK_THROWS_WITH(load_retriever(folder.path(), {}), ContainsSubstring("similarity.local is missing"));
  folder.write("model.json", R"({"format": "vtx-model", "version": 99})");
  CHECK_THROWS_WITH(load_retriever(folder.path(), {}), ContainsSubstring("version 99"));
}
