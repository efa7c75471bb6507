#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/io/http.hpp>
#include <vtx/media/duration.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/search/site.hpp>

#include "support/search.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Catch::Matchers::WithinAbs;

namespace {

struct Served : Collection {
  Searcher own_searcher = searcher();
  std::shared_ptr<const Captioner> captioner = load_captioner(fixture("formats/captioner-1"), {});
  SearchSite site{own_searcher, captioner};
  WebServer server{{.port = 0}};

  Served() {
    server.start([this](const WebRequest& request) { return site.answer(request); });
  }

  HttpResponse get(const std::string& target, std::map<std::string, std::string> headers = {}) const {
    return http_send({.url = server.url() + target, .headers = std::move(headers), .retry = {.retries = 0}});
  }
  Json json(const std::string& target) const { return parse_json(get(target).body, target); }
};

}  // namespace

TEST_CASE("Only this server's own names are accepted as Host") {
  const WebAddress loopback{.names = {"lab.example"}}, open{.host = "0.0.0.0"};
  for (const char* host : {"localhost:8765", "LOCALHOST", "127.0.0.1:9000", "[::1]:8765", "lab.example"})
    CHECK(loopback.accepts(host));
  for (const char* host :
       {"", "[", "other.example:8765", "localhost.example", "127.0.0.1.example", "192.0.2.1"})
    CHECK(!loopback.accepts(host));
  CHECK(open.accepts("192.0.2.1:8765"));
  CHECK(!open.accepts("other.example"));
}

TEST_CASE("The server refuses what the page never asks") {
  const Served own;
  const HttpResponse page = own.get("");
  CHECK_THAT(page.body, StartsWith("<!doctype html>"));
  CHECK_THAT(page.header("content-security-policy"),
             StartsWith("default-src 'none'") && !ContainsSubstring("unsafe"));
  CHECK_THAT(own.get("search.js").header("content-type"), StartsWith("text/javascript"));

  CHECK(own.get("", {{"Host", "other.example"}}).status == 403);
  CHECK(own.get("api/index", {{"Sec-Fetch-Site", "cross-site"}}).status == 403);
  CHECK(http_send({.url = own.server.url() + "api/index", .method = HttpRequest::Method::post}).status ==
        405);
  CHECK(own.get("api/index", {{"Content-Length", "1000000000"}}).status == 413);
  CHECK(own.get("api/search?q=" + std::string(9000, 'a')).status == 414);
  for (const char* target :
       {"api/search", "api/search?q=a&top=501", "api/videos?skip=-1", "media/video?id=1%20OR%201"})
    CHECK(own.get(target).status == 400);
  for (const char* target :
       {"index.vtx", "%2e%2e/index.vtx", "media/video?id=7", "media/video?path=clip.mp4"})
    CHECK(own.get(target).status == 404);

  const int taken = std::stoi(own.server.url().substr(own.server.url().rfind(':') + 1));
  CHECK_THROWS_WITH(WebServer({.port = taken}), ContainsSubstring("--port"));
}

TEST_CASE("The API searches, describes and plays") {
  Served own;
  const std::string name = "=<img src=x onerror=\"f('a')\">";
  const Path marked = own.add(name + "\xff.mp4", 1);
  std::filesystem::copy(fixture("video/mpeg4.avi"), own.videos / "old.avi");
  own.update();
  CHECK(member<int>(own.json("api/index"), "videos") == 2);
  CHECK(own.json("api/search?q=layar+merah").at(0).at("score") ==
        own.searcher().find("layar merah")[0].score);
  CHECK(own.json("api/videos?skip=1").as_array().size() == 1);

  const Json mp4 = own.json("api/videos").at(0), avi = own.json("api/videos").at(1);
  CHECK(member<std::string>(mp4, "path").ends_with(name + "\uFFFD.mp4"));
  const std::string id = std::to_string(member<int>(mp4, "id"));
  CHECK(own.json("api/similar?id=" + id).at(0).at("id") == avi.at("id"));
  Problems problems;
  CHECK(member<std::string>(own.json("api/caption?id=" + id), "caption") ==
        own.captioner->caption(
            own.captioner->read(std::vector{Clip{marked}}, TensorCache::none(), problems))[0]);

  CHECK_THAT(own.get(member<std::string>(avi, "thumbnail")).body, StartsWith("\xff\xd8"));
  const HttpResponse part = own.get(member<std::string>(mp4, "video"), {{"Range", "bytes=10-19"}});
  CHECK((part.status == 206 && part.body == read_bytes(marked).substr(10, 10)));
  CHECK(avi.at("video").is_null());
  const auto excerpt = member<std::string>(avi, "excerpt");
  CHECK_THAT(measure_duration_s(own.scratch.write("excerpt.mp4", own.get(excerpt + "&start_s=3").body)),
             WithinAbs(2, 0.25));
  CHECK(own.get(excerpt + "&start_s=nan").status == 400);

  std::filesystem::remove(marked);
  std::filesystem::create_symlink(own.scratch.write("private.txt", "not indexed"), marked);
  CHECK(own.get(member<std::string>(mp4, "video")).status == 410);
}
