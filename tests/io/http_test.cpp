#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/http.hpp>

#include "support/http_server.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using Reply = test::HttpServer::Reply;

TEST_CASE("An origin leaves out the user, path and query, and text in a URL stays text") {
  CHECK(url_origin("HTTPS://user:key@Hub.example:8/a@b?key=1") == "https://hub.example:8");
  CHECK(url_origin("http://hub.example?key=1") == "http://hub.example");
  CHECK(percent_encode("a b/é?#%") == "a%20b%2F%C3%A9%3F%23%25");
  CHECK(percent_encode("a b/c", "/") == "a%20b/c");
}

#ifdef VTX_WITH_CURL

TEST_CASE("A POST carries its headers and body, and a refusal is returned without a retry") {
  const test::HttpServer server(
      [](const auto& request) { return Reply{400, {{"X-Why", "no"}}, request.body}; });
  HttpRequest request{server.url() + "/a?b=c", HttpRequest::Method::post, {{"X-Key", "k"}}, {"a\0é", 4}};
  const HttpResponse response = http_send(request);
  CHECK(response.status == 400);
  CHECK(response.body == request.body);
  CHECK(response.header("x-why") == "no");

  request.headers["X-Key"] = "secret\r\nOther: 1";
  CHECK_THROWS_WITH(http_send(request), ContainsSubstring("line break") && !ContainsSubstring("secret"));
  REQUIRE(server.requests().size() == 1);
  CHECK(server.requests()[0].target == "/a?b=c");
  CHECK(server.requests()[0].headers.at("x-key") == "k");
}

TEST_CASE("Passing failures are retried, up to the limit and no longer than the server's wait is bearable") {
  std::vector<Reply> replies;
  std::size_t next = 0;
  const test::HttpServer server([&](const auto&) { return replies[std::min(next++, replies.size() - 1)]; });
  const HttpRequest request{.url = server.url() + "/?key=secret", .retry = {.retries = 3, .first_wait_s = 0}};
  SECTION("until success") {
    replies = {{503}, {0}, {429, {{"Retry-After", "0"}}}, {200, {}, "done"}};
    CHECK(http_send(request).body == "done");
  }
  SECTION("until the limit") {
    replies = {{500}};
    CHECK(http_send(request).status == 500);
    CHECK(server.requests().size() == 4);
  }
  SECTION("without an answer") {
    replies = {{0}};
    CHECK_THROWS_WITH(http_send(request), ContainsSubstring(server.url()) && !ContainsSubstring("secret"));
  }
  SECTION("when asked to wait for a day") {
    replies = {{429, {{"RateLimit", "\"api\";r=0;t=86400"}}}};
    CHECK(http_send(request).status == 429);
    CHECK(server.requests().size() == 1);
  }
}

TEST_CASE("Authorization does not follow a redirect to another origin") {
  const test::HttpServer other([](const auto&) { return Reply{200, {}, "there"}; });
  const test::HttpServer first(
      [&](const auto&) { return Reply{302, {{"Location", other.url() + "/b"}}, "x"}; });
  HttpRequest request{.url = first.url(), .headers = {{"Authorization", "Bearer secret"}}};
  CHECK(http_send(request).redirect == other.url() + "/b");
  request.follow_redirects = true;
  CHECK(http_send(request).body == "there");
  CHECK_FALSE(other.requests().at(0).headers.contains("authorization"));
}

#endif
