#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <vtx/analysis/google_translator.hpp>
#include <vtx/analysis/program_translator.hpp>

#include "support/files.hpp"
#include "support/http_server.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

static_assert(!Translator<std::string>);

namespace {

using Texts = std::vector<std::string>;

template <Translator T>
Texts translate_texts(const Texts& texts, const T& translator, const test::TemporaryFolder& folder) {
  std::vector<Caption> captions;
  for (const std::string& text : texts) captions.push_back({"clip", text});
  TranslationMemory memory(folder / "memory", translator.identity());
  Texts translated;
  for (const Caption& caption : translate_captions(captions, translator, memory))
    translated.push_back(caption.text);
  return translated;
}

Texts numbered_texts(int count, std::size_t width) {
  Texts texts;
  for (int number = 0; number < count; ++number) texts.push_back(std::format("{:0{}}", number, width));
  return texts;
}

// Cloud Translation v2 as documented, translating by adding an apostrophe.
test::HttpServer::Reply answer_like_google(const test::HttpServer::Request& request) {
  const Json query = parse_json(request.body, "the request");
  const auto texts = member<Texts>(query, "q");
  if (texts.size() > 128 || request.body.size() > 100'000) return {.status = 400};
  const std::string apostrophe = member_or<std::string>(query, "format", "html") == "html" ? "&#39;" : "'";
  JsonArray translations;
  for (const std::string& text : texts)
    translations.push_back(JsonObject{{"translatedText", text + apostrophe}});
  return {.body = format_json(JsonObject{{"data", JsonObject{{"translations", translations}}}})};
}

test::HttpServer::Reply google_refusal(int status, const std::string& message) {
  return {.status = status, .body = format_json(JsonObject{{"error", JsonObject{{"message", message}}}})};
}

GoogleTranslator mocked_google(const test::HttpServer& server) {
  return {"en", "id", server.url() + "/language/translate/v2", {.retries = 2, .first_wait_s = 0.001}};
}

}  // namespace

TEST_CASE("Translation keeps the lines, sends each text once and runs none of them") {
  const test::TemporaryFolder folder;
  const ProgramTranslator upper{std::format("tee -a {} | tr a-z A-Z", (folder / "sent").string()), 2};
  CHECK(translate_texts({"a", "$(exit 1); 'é", "a", "", "b"}, upper, folder) ==
        Texts{"A", "$(EXIT 1); 'é", "A", "", "B"});
  CHECK(translate_texts({"b", "c", "a"}, upper, folder) == Texts{"B", "C", "A"});
  CHECK(read_text(folder / "sent") == "a\n$(exit 1); 'é\nb\nc\n");
  CHECK(translate_texts({"a"}, ProgramTranslator{"sed s/a/other/"}, folder) == Texts{"other"});
}

TEST_CASE("A program may hold back its output, however much there is") {
  const test::TemporaryFolder folder;
  const Texts texts = numbered_texts(300, 1000);
  CHECK(translate_texts(texts, ProgramTranslator{"tac | tac"}, folder) == texts);
  CHECK(translate_texts({"a", "b"}, ProgramTranslator{R"(printf '\r\n y')"}, folder) == Texts{"", "y"});
}

TEST_CASE("Nothing from a failing program is kept") {
  const test::TemporaryFolder folder;
  for (const auto& [command, message] : {std::pair{"head -n 1", "returned 1 lines for the 2"},
                                         {"echo loading; cat", "returned 3 lines for the 2"},
                                         {"cat; exit 3", "exited with status 3"},
                                         {"kill -9 $$", "killed by signal 9"},
                                         {R"(printf 'a\n\351\n')", "2: not UTF-8"}}) {
    const ProgramTranslator program{command};
    CHECK_THROWS_WITH(translate_texts({"a", "b"}, program, folder), ContainsSubstring(message));
    const std::vector<Caption> captions{{"clip", "a"}, {"clip", "b"}};
    CHECK(TranslationMemory(folder / "memory", program.identity()).pending(captions).size() == 2);
  }
}

TEST_CASE("After kill -9 only the unfinished batches are sent") {
  const test::TemporaryFolder folder;
  // Kills its caller the first time that it is given "c".
  const ProgramTranslator program{
      std::format(
          R"(cd {}; read t; if [ $t = c ] && [ ! -e killed ]; then : >killed; kill -9 $PPID; exit; fi; )"
          R"(echo $t >>paid; echo $t$t)",
          folder.path().string()),
      1};
  const Texts texts{"a", "b", "c", "d"};
  const pid_t child = fork();
  if (child == 0) {
    translate_texts(texts, program, folder);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE(WTERMSIG(status) == SIGKILL);
  CHECK(translate_texts(texts, program, folder) == Texts{"aa", "bb", "cc", "dd"});
  CHECK(read_text(folder / "paid") == "a\nb\nc\nd\n");
}

TEST_CASE("Google gets plain text in batches within its limits, and the key only in a header") {
  const test::TemporaryFolder folder;
  const test::ScopedVariable key(google_key_variable, "made-up-key\n");
  const test::HttpServer server(answer_like_google);
  CHECK(translate_texts({"<b> &amp; \"é\""}, mocked_google(server), folder) == Texts{"<b> &amp; \"é\"'"});
  CHECK(translate_texts(numbered_texts(129, 3), mocked_google(server), folder).back() == "128'");
  CHECK(translate_texts(numbered_texts(6, 1000), mocked_google(server), folder).size() == 6);
  CHECK_THROWS_WITH(translate_texts(numbered_texts(1, 100'000), mocked_google(server), folder),
                    ContainsSubstring("limit of 100000 bytes"));

  std::vector<std::size_t> sizes;
  for (const auto& request : server.requests()) {
    const Json query = parse_json(request.body, "the request");
    sizes.push_back(member<Texts>(query, "q").size());
    CHECK(query.at("source") == "en");
    CHECK(query.at("target") == "id");
    CHECK(request.headers.at("x-goog-api-key") == "made-up-key");
    CHECK(request.target == "/language/translate/v2");
  }
  CHECK(sizes == std::vector<std::size_t>{1, 128, 1, 5, 1});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file()) CHECK_FALSE(read_text(entry).contains("made-up-key"));
  }
}

TEST_CASE("Google's passing faults are tried again, and its refusals are reported without the key") {
  const test::TemporaryFolder folder;
  const test::ScopedVariable key(google_key_variable, "made-up-key");
  std::vector<test::HttpServer::Reply> faults;
  const test::HttpServer server([&](const auto& request) {
    if (faults.empty()) return answer_like_google(request);
    auto fault = faults.back();
    faults.pop_back();
    return fault;
  });
  const auto translate = [&](const std::string& text) {
    return translate_texts({text}, mocked_google(server), folder);
  };

  faults = {google_refusal(503, "Backend Error"), google_refusal(403, "User Rate Limit Exceeded")};
  CHECK(translate("a") == Texts{"a'"});
  faults = {google_refusal(403, "Daily Limit Exceeded")};
  CHECK_THROWS_WITH(translate("b"), ContainsSubstring("403: Daily Limit Exceeded"));
  faults = {google_refusal(400, "made-up-key is not valid")};
  CHECK_THROWS_WITH(translate("b"), ContainsSubstring("400: <key> is not valid"));
  faults = {{.body = "<html>"}};
  CHECK_THROWS_WITH(translate("b"), ContainsSubstring("did not answer with"));
  faults = {{.body = R"({"data": {"translations": []}})"}};
  CHECK_THROWS_WITH(translate("b"), ContainsSubstring("returned 0 lines"));

  const test::ScopedVariable no_key(google_key_variable, "");
  CHECK_THROWS_WITH(translate("b"), ContainsSubstring(google_key_variable));
  CHECK(translate("a") == Texts{"a'"});
  CHECK(server.requests().size() == 7);
}
