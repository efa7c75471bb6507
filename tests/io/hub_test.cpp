#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/hub.hpp>

#include "support/files.hpp"
#include "support/http_server.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("A local folder gives its files and shards, and nothing outside itself") {
  const test::TemporaryFolder folder;
  folder.write("outside", "x");
  folder.write("model/2_Dense/model.safetensors", "w");
  const Repository model(folder / "model/../model");
  const Path real = canonical(folder / "model");
  CHECK(model.pinned() == real);
  CHECK(model.weight_files("2_Dense") == std::vector{real / "2_Dense/model.safetensors"});
  CHECK_FALSE(model.find("config.json"));
  CHECK_THROWS_WITH(model.weight_files(), ContainsSubstring("has no model.safetensors"));
  CHECK_THROWS_WITH(model.find((folder / "outside").string()),
                    ContainsSubstring("outside the model's folder"));

  folder.write("model/pytorch_model.bin", "pickle");
  CHECK(model.weight_files() == std::vector{real / "pytorch_model.bin"});
  folder.write("model/model.safetensors.index.json", R"({"weight_map": {"a": "2", "b": "1", "c": "2"}})");
  CHECK(model.file("model.safetensors.index.json") == real / "model.safetensors.index.json");
  folder.write("model/1", "");
  CHECK_THROWS_WITH(model.weight_files(), ContainsSubstring("has no 2"));
  folder.write("model/2", "");
  CHECK(model.weight_files() == std::vector{real / "1", real / "2"});
  folder.write("model/model.safetensors.index.json", R"({"weight_map": {"a": "../outside"}})");
  CHECK_THROWS_WITH(model.weight_files(), ContainsSubstring("outside the model's folder"));
}

TEST_CASE("A mistyped path is not taken for a hub name") {
  const test::TemporaryFolder folder;
  for (const std::string name : {"", "./clip", "../clip", "~/clip", "clip", "runs/a/model", "runs/clip/",
                                 "a/b@", "a/b@../c", "a/..", "a b/c"}) {
    CHECK_THROWS_WITH(Repository(name), ContainsSubstring("there is no folder '" + name + "'"));
  }
  CHECK_THROWS_WITH(Repository(folder / "absent"), ContainsSubstring("there is no folder"));
  CHECK_THROWS_WITH(Repository(folder.write("model.safetensors", "")), ContainsSubstring("is a file"));
}

#ifdef VTX_WITH_CURL

namespace {

/// The hub with one model, lab/tiny, whose weights lie on a second server; and an empty cache.
struct MockHub {
  using Request = test::HttpServer::Request;
  using Reply = test::HttpServer::Reply;

  std::string commit = std::string(40, 'a'), weights = "0123456789";
  std::map<std::string, std::string> files{{"config.json", "{}"}, {"sub/a b.txt", "text"}};
  std::function<void(const Request&, Reply&)> alter_hub = [](auto&&...) {}, alter_storage = alter_hub;

  Reply describe(const Request& request) const {
    if (request.target.starts_with("/lab/old/"))
      return {307, {{"Location", "/lab/tiny" + request.target.substr(8)}}};
    if (!request.target.starts_with("/lab/tiny/")) return {401, {{"X-Error-Code", "RepoNotFound"}}};
    std::string name = request.target.substr(request.target.find('/', std::size("/lab/tiny/resolve")) + 1);
    if (name.contains("%20")) name.replace(name.find("%20"), 3, " ");
    Reply reply{404, {{"X-Error-Code", "EntryNotFound"}}};
    if (files.contains(name)) {
      reply = {200, {{"ETag", "W/\"" + git_blob_name(files.at(name)) + "\""}}, files.at(name)};
    } else if (name == "model.safetensors" && !weights.empty()) {
      reply = {302,
               {{"Location", storage.url() + "/blob"},
                {"X-Linked-Etag", "\"" + sha256(weights) + "\""},
                {"X-Linked-Size", std::to_string(weights.size())}}};
    }
    reply.headers["X-Repo-Commit"] = commit;
    return reply;
  }

  test::HttpServer storage{[this](const Request& request) {
    const bool resumed = request.headers.contains("range");
    Reply reply{resumed ? 206 : 200,
                {},
                weights.substr(resumed ? std::stoul(request.headers.at("range").substr(6)) : 0)};
    alter_storage(request, reply);
    return reply;
  }};
  test::HttpServer hub{[this](const Request& request) {
    Reply reply = describe(request);
    alter_hub(request, reply);
    return reply;
  }};
  test::TemporaryFolder home;
  test::ScopedVariable endpoint{"HF_ENDPOINT", hub.url()}, home_variable{"HF_HOME", home.path()},
      cache_variable{"HF_HUB_CACHE", ""}, token{"HF_TOKEN", "hf_secret"}, online{"HF_HUB_OFFLINE", "0"};
  Path cache = home / "hub/models--lab--tiny";

  static std::string fetch(const char* file, const std::string& name = "lab/tiny") {
    return read_bytes(Repository(name).file(file));
  }
};

}  // namespace

TEST_CASE_METHOD(MockHub, "Downloads land in Python's layout, and the token stays with the hub") {
  const Repository model("lab/tiny");
  CHECK(read_bytes(model.weight_files().at(0)) == weights);
  CHECK(model.file("sub/a b.txt") == cache / "snapshots" / commit / "sub/a b.txt");
  CHECK(read_symlink(model.file("sub/a b.txt")) == "../../../blobs/" + git_blob_name("text"));
  CHECK_FALSE(model.find("absent.json"));
  CHECK(exists(cache / ".no_exist" / commit / "absent.json"));
  CHECK(read_bytes(cache / "refs/main") == commit);
  CHECK(hub.requests().at(0).headers.at("authorization") == "Bearer hf_secret");
  CHECK_FALSE(storage.requests().at(0).headers.contains("authorization"));
}

TEST_CASE_METHOD(MockHub, "A cached model costs one request, and none when pinned or offline") {
  const auto requests_to_load = [&](const std::string& name) {
    const std::size_t before = hub.requests().size();
    const Repository model(name);
    CHECK_FALSE(model.find("absent.json"));
    CHECK(read_bytes(model.file("model.safetensors")) == weights);
    CHECK(model.pinned() == "lab/tiny@" + commit);
    return hub.requests().size() - before;
  };
  requests_to_load("lab/tiny");
  CHECK(requests_to_load("lab/tiny") == 1);
  CHECK(requests_to_load("lab/tiny@" + commit) == 0);
  const test::ScopedVariable offline("HF_HUB_OFFLINE", "True");
  CHECK(requests_to_load("lab/tiny") == 0);
  CHECK_THROWS_WITH(fetch("config.json"), ContainsSubstring("not in the cache, and HF_HUB_OFFLINE"));
  CHECK_THROWS_WITH(fetch("absent.json"), ContainsSubstring("has no absent.json"));
  CHECK_THROWS_WITH(fetch("config.json", "lab/other"), ContainsSubstring("HF_HUB_OFFLINE"));
  CHECK(storage.requests().size() == 1);
}

TEST_CASE_METHOD(MockHub, "Files come from one commit, and a new commit reuses unchanged blobs") {
  const Repository model("lab/tiny@refs/pr/1");
  model.file("config.json");
  CHECK(hub.requests().at(0).target == "/lab/tiny/resolve/refs%2Fpr%2F1/config.json");
  const std::string old = std::exchange(commit, std::string(40, 'b'));
  model.file("model.safetensors");
  CHECK(hub.requests().back().target == "/lab/tiny/resolve/" + old + "/model.safetensors");
  CHECK(fetch("model.safetensors", "lab/tiny@refs/pr/1") == weights);
  CHECK(read_bytes(cache / "refs/refs/pr/1") == commit);
  CHECK(storage.requests().size() == 1);
}

TEST_CASE_METHOD(MockHub, "A renamed model is followed, and a mirror's bare 404 means an absent file") {
  CHECK(fetch("model.safetensors", "lab/old") == weights);
  alter_hub = [](const Request&, Reply& reply) {
    if (reply.status == 404) reply.headers.clear();
  };
  files.erase("config.json");
  const Repository model("lab/tiny");
  CHECK(read_bytes(model.file("sub/a b.txt")) == "text");
  CHECK_FALSE(model.find("config.json"));
}

TEST_CASE_METHOD(MockHub, "The cache serves when the hub fails") {
  fetch("config.json");
  for (const int status : {0, 403, 404, 503}) {
    alter_hub = [status](const Request&, Reply& reply) { reply = {status}; };
    const std::size_t before = hub.requests().size();
    CHECK(Repository("lab/tiny").pinned() == "lab/tiny@" + commit);
    CHECK(hub.requests().size() == before + 1);
    CHECK(fetch("config.json") == "{}");
    CHECK_THROWS_WITH(fetch("model.safetensors"), ContainsSubstring("it is not in the cache"));
  }
}

TEST_CASE_METHOD(MockHub, "Interrupted downloads continue") {
  const Path partial = "hub/models--lab--tiny/blobs/" + sha256(weights) + ".vtx.incomplete";
  std::string last_range;
  SECTION("after each dropped connection") {
    alter_storage = [](const Request&, Reply& reply) { reply.hang_up_after = 1; };
    last_range = "bytes=9-";
  }
  SECTION("in the next run") {
    home.write(partial, "0123");
    last_range = "bytes=4-";
  }
  SECTION("from the start if the server cannot resume") {
    home.write(partial, "0123");
    alter_storage = [&](const Request&, Reply& reply) { reply = {200, {}, weights}; };
    last_range = "bytes=4-";
  }
  SECTION("from the start if the earlier part is damaged") { home.write(partial, "xxxx"); }
  CHECK(fetch("model.safetensors") == weights);
  CHECK(storage.requests().back().headers["range"] == last_range);
  CHECK_FALSE(exists(home / partial));
}

TEST_CASE_METHOD(MockHub, "Wrong content never enters the cache") {
  alter_storage = [](const Request&, Reply& reply) { reply.body[0] = 'x'; };
  CHECK_THROWS_WITH(fetch("model.safetensors"), ContainsSubstring("arrived damaged"));
  alter_hub = [](const Request&, Reply& reply) { reply.body = "[]"; };
  CHECK_THROWS_WITH(fetch("config.json"), ContainsSubstring("arrived damaged"));
  CHECK(is_empty(cache / "blobs"));
  alter_storage = [](const Request&, Reply& reply) { reply.body += "x"; };
  CHECK_THROWS_WITH(fetch("model.safetensors"), ContainsSubstring("more than the announced 10 bytes"));
  alter_hub = [](const Request&, Reply& reply) { reply.headers["ETag"] = "../name"; };
  CHECK_THROWS_WITH(fetch("config.json"), ContainsSubstring("lacks the file's hash"));
  alter_hub = [](const Request&, Reply& reply) { reply.headers["X-Repo-Commit"] = "../name"; };
  CHECK_THROWS_WITH(fetch("config.json"), ContainsSubstring("names no commit"));
  CHECK_FALSE(exists(cache / "snapshots"));
}

TEST_CASE_METHOD(MockHub, "Runs that share a cache download a file once") {
  std::vector<std::string> contents(4);
  parallel_for(contents.size(), [&](std::size_t run) { contents[run] = fetch("model.safetensors"); });
  CHECK(contents == std::vector(4, weights));
  CHECK(storage.requests().size() == 1);
}

TEST_CASE_METHOD(MockHub, "A refusal names the model, the reason and what to use instead") {
  const std::vector<std::pair<Reply, std::string>> cases{
      {{403}, "HTTP 403: access was refused"},
      {{403, {{"X-Error-Code", "GatedRepo"}}}, "accept its terms"},
      {{401, {{"X-Error-Code", "RepoNotFound"}}}, "there is no folder of that name"},
      {{404}, "no such model"},
      {{404, {{"X-Error-Code", "RevisionNotFound"}}}, "no revision 'main'"},
      {{307, {{"Location", "/again"}}}, "redirects without end"}};
  for (const auto& [refusal, reason] : cases) {
    alter_hub = [answer = refusal](const Request&, Reply& reply) { reply = answer; };
    CHECK_THROWS_WITH(fetch("config.json"), ContainsSubstring("lab/tiny") && ContainsSubstring(reason) &&
                                                ContainsSubstring("--visual facebook/dinov2-small") &&
                                                !ContainsSubstring("hf_secret"));
  }
}

TEST_CASE_METHOD(MockHub, "Pickled weights are fetched where there are no others") {
  weights.clear();
  files["pytorch_model.bin"] = "pickle";
  CHECK(read_bytes(Repository("lab/tiny").weight_files().at(0)) == "pickle");
}

#endif
