#include <iostream>
#include <sstream>

#include <ATen/ATen.h>
#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/data/dataset.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/experiment/evaluate_command.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/search/commands.hpp>

#include "support/http_server.hpp"
#include "support/search.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
namespace fs = std::filesystem;

namespace {

/// A user with two videos, and a hub cache in which tiny towers stand under the default ones' names.
struct User {
  TemporaryFolder home;
  ScopedVariable hub{"HF_HUB_CACHE", home / "hub"}, offline{"HF_HUB_OFFLINE", "1"},
      cache{"VTX_CACHE", home / "cache"};
  std::string videos = home / "videos";

  User() {
    write_colour_clip(home / "videos/=red.mp4", 1, 3);
    write_colour_clip(home / "videos/blue.mp4", 4, 3);
  }

  void download(const std::string& model, const std::string& tower, char commit_digit = 'a') const {
    const std::string commit(40, commit_digit);
    const Path folder = home / "hub" / ("models--" + model);
    fs::create_directories(folder / "snapshots");
    fs::copy(fixture("towers") / tower, folder / "snapshots" / commit, fs::copy_options::recursive);
    write_atomically(folder / "refs/main", commit);
  }
  void download_defaults() const {
    download("openai--clip-vit-base-patch32", "clip");
    download("google--vit-base-patch16-224", "vit");
    download("sentence-transformers--clip-ViT-B-32-multilingual-v1", "distilbert");
  }

  Json run(void (*command)(Arguments, const OwnParts&), std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"--index", home / "index.vtx"});
    return json_of(command, arguments);
  }
  static Json json_of(void (*command)(Arguments, const OwnParts&), std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"--json", "--precision", "fp32"});
    const std::ostringstream printed;
    const boost::scope::scope_exit restore(
        [old = std::cout.rdbuf(printed.rdbuf())] { std::cout.rdbuf(old); });
    command(arguments, {});
    return parse_json(printed.str(), "the output");
  }
};

}  // namespace

TEST_CASE("The default model scores by CLIP's cosine, and keeps its towers when the hub's change") {
  const User user;
  user.download_defaults();
  CHECK(member<int>(user.run(index_command, {user.videos}), "added") == 2);
  user.download("openai--clip-vit-base-patch32", "dinov2", 'b');
  write_colour_clip(user.home / "videos/green.mp4", 2, 3);
  CHECK(member<int>(user.run(index_command, {user.videos}), "added") == 1);

  const JsonArray hits = user.run(search_command, {"layar", "merah"}).as_array();
  REQUIRE(hits.size() == 3);
  const at::Tensor sentence = embed_sentences(*load_text_tower(tiny_tower("distilbert"), {}),
                                              std::vector<std::string>{"layar merah"});
  const auto visual = load_visual_tower(tiny_tower("clip"), {});
  for (const Json& hit : hits) {
    Problems problems;
    const std::vector<Clip> clip{{member<std::string>(hit, "path")}};
    const at::Tensor frames =
        encode_clips(*visual, clip, {frame_sampling<OnePerSecond<12>>()}, problems).rows;
    const auto cosine = at::cosine_similarity(sentence, unit_length(frames).mean(0, true)).item<double>();
    CHECK_THAT(member<double>(hit, "score"), WithinAbs(cosine, 1e-5));
    CHECK(member<double>(hit, "start_s") == 0);
  }
}

TEST_CASE("A refused download points to the concepts model, and leaves no index") {
  const User user;
  const HttpServer hub([](const HttpServer::Request&) { return HttpServer::Reply{403}; });
  const ScopedVariable online("HF_HUB_OFFLINE", "0"), endpoint("HF_ENDPOINT", hub.url());
  CHECK_THROWS_WITH(user.run(index_command, {user.videos}), ContainsSubstring("403") &&
                                                                ContainsSubstring("--model concepts") &&
                                                                !ContainsSubstring("--visual"));
  CHECK(!fs::exists(user.home / "index.vtx"));
}

TEST_CASE("An index remembers its model and windows, and refuses others") {
  const User user;
  user.download_defaults();
  user.run(index_command, {user.videos, "--model", "concepts"});
  CHECK(member<int>(user.run(index_command, {user.videos, "--precision", "bf16"}), "unchanged") == 2);
  CHECK(user.run(search_command, {"merah", "--top", "1", "--precision", "bf16"}).as_array().size() == 1);
  CHECK_THROWS_WITH(user.run(index_command, {user.videos, "--model", "clip"}),
                    ContainsSubstring("model concepts"));
  CHECK_THROWS_WITH(user.run(search_command, {"merah", "--model", "clip"}),
                    ContainsSubstring("model concepts"));
  CHECK_THROWS_WITH(user.run(index_command, {user.videos, "--window", "5"}),
                    ContainsSubstring("--window 10"));
  CHECK_THROWS_WITH(user.run(index_command, {user.videos + "-typo"}), ContainsSubstring("videos-typo"));
  CHECK_THROWS_AS(user.run(search_command, {}), UsageError);
  CHECK_THROWS_AS(user.run(search_command, {"merah", "--top", "0"}), UsageError);
}

TEST_CASE("vtx evaluate scores the concepts model as its search ranks") {
  const User user;
  user.download_defaults();
  const TemporaryFolder data;
  write_colour_dataset(data);
  Problems problems;
  const Dataset dataset = load_dataset({.folder = data.path(), .language = "id"}, problems);
  std::vector<std::string> arguments{"--model", "concepts"};
  for (const Sample& sample : dataset[Split::test]) arguments.push_back(sample.clip.path);
  user.run(index_command, arguments);
  double ranks = 0;
  for (const Sample& sample : dataset[Split::test]) {
    for (const std::string& caption : sample.captions) {
      const JsonArray hits = user.run(search_command, {caption}).as_array();
      const auto id = [](const Json& hit) { return Path(member<std::string>(hit, "path")).stem().string(); };
      ranks += static_cast<double>(std::ranges::find(hits, sample.id, id) - hits.begin() + 1);
    }
  }
  const Json metrics =
      User::json_of(evaluate_command, {"--model", "concepts", "--data", data.path(), "--language", "id"});
  CHECK(member<double>(metrics, "t2v_mean_rank") == ranks / 16);
}

TEST_CASE("An index follows its model's folder once it is told where") {
  const User user;
  fs::copy(fixture("formats/retriever-1"), user.home / "model", fs::copy_options::recursive);
  user.run(index_command, {user.videos, "--model", user.home / "model"});
  fs::rename(user.home / "model", user.home / "moved");
  CHECK(member<int>(user.run(index_command, {user.videos, "--model", user.home / "moved"}), "unchanged") ==
        2);
  CHECK(user.run(search_command, {"merah"}).as_array().size() == 2);
}

TEST_CASE("Exported embeddings give the search's scores") {
  const User user;
  user.download_defaults();
  user.run(index_command, {user.videos, "--model", "concepts"});
  const JsonArray hits = user.run(search_command, {"merah", "--export", user.home / "out"}).as_array();
  const auto windows = read_npy(user.home / "out/embeddings.npy"),
             query = read_npy(user.home / "out/query.npy");
  const std::string table = read_text(user.home / "out/windows.csv");
  REQUIRE(windows.shape()[0] == 2);
  CHECK(table.find("=red.mp4") < table.find("blue.mp4"));
  for (const Json& hit : hits) {
    const std::size_t row = member<std::string>(hit, "path").ends_with("blue.mp4") ? 1 : 0;
    const double product = std::inner_product(query.begin(), query.end(), &windows(row, 0), 0.0);
    CHECK_THAT(member<double>(hit, "score"), WithinAbs(product, 1e-5));
  }
}
