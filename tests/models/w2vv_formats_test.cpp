#include <string>
#include <string_view>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_FFMPEG
TEST_CASE("A Word2VisualVec of format version 1, with sound and tags, gives the scores that it gave") {
  const auto model = load_retrieval_model(test::fixture("formats/w2vv-1"), {});
  const std::vector<std::string> queries{"lingkaran merah diiringi sirene", "satu bintang biru"};
  const std::vector<Sample> clips{{.clip = {test::fixture("sound/tones.mp4")}}};
  Problems problems;
  const at::Tensor scores = model->scores(model->embed(queries, TensorCache::none()),
                                          model->embed(clips, TensorCache::none(), problems));
  // Another build of FFmpeg may round a window of sound into the next audio word.
  CHECK(test::distance(scores.flatten(), at::tensor({-0.3269F, 0.2497F})) < 5e-3);
}

TEST_CASE("An LSTM captioner of format version 1, with tags, writes the caption that it wrote") {
  const auto model = load_captioner(test::fixture("formats/lstm-1"), {});
  const std::vector<Clip> clips{{test::fixture("video/open_gop.mp4")}};
  Problems problems;
  CHECK(model->caption(model->read(clips, TensorCache::none(), problems)).at(0) ==
        "lingkaran lingkaran siulan bawah meluncur");
}
#endif

TEST_CASE("A Word2VisualVec whose description does not fit its parts is refused") {
  const test::TemporaryFolder folder;
  std::filesystem::copy(test::fixture("formats/w2vv-1"), folder.path(),
                        std::filesystem::copy_options::recursive);
  const auto load_with = [&](std::string_view pointer, const Json& value) {
    Json description = read_json(test::fixture("formats/w2vv-1/model.json"));
    description.set_at_pointer(pointer, value);
    write_json(folder / "model.json", description);
    load_retrieval_model(folder.path(), {});
  };
  CHECK_THROWS_WITH(load_with("/members/0/source", 1), ContainsSubstring("does not fit its features"));
  CHECK_THROWS_WITH(load_with("/audio_words", 9), ContainsSubstring("does not fit its features"));
  CHECK_THROWS_WITH(load_with("/members/0/shape/sentence/frequent", 40), ContainsSubstring("frequent"));
  CHECK_THROWS_WITH(load_with("/members/0/shape/sentence/gru_width", 5),
                    ContainsSubstring("head.safetensors"));
  CHECK_THROWS_WITH(load_with("/members", JsonArray()), ContainsSubstring("lists no network"));
}
