#include <array>
#include <iostream>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/command_line.hpp>
#include <vtx/core/progress.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::MessageMatches;
using namespace vtx;

namespace {

using Words = std::vector<std::string>;

struct ParsedLine {
  Path folder;
  std::string language;
  unsigned epochs = 5;
  std::optional<double> rate;
  Words settings;
  bool json = false;

  explicit ParsedLine(const Words& words) {
    CommandLine line("train DIR", "Trains.");
    line.positional("DIR", folder)
        .required("language", language, "Language")
        .option("epochs", epochs, "Passes");
    line.option("rate", rate, "Rate")
        .option("set", settings, "Setting")
        .flag("json", json, "JSON")
        .config_file();
    line.parse(words);
  }
};

/// Collects what a stream is given while it lives.
class CapturedStream {
 public:
  explicit CapturedStream(std::ostream& stream) : stream_(stream), original_(stream.rdbuf(&text_)) {}
  ~CapturedStream() { stream_.rdbuf(original_); }
  std::string text() const { return text_.str(); }

 private:
  std::stringbuf text_;
  std::ostream& stream_;
  std::streambuf* original_;
};

}  // namespace

TEST_CASE("Options reach their variables, and the rest keep their defaults") {
  const ParsedLine plain({"my videos", "--language", "id"});
  CHECK(plain.folder == "my videos");
  CHECK((plain.epochs == 5 && !plain.rate && !plain.json));
  const ParsedLine full(
      {"--language=id", "--rate", "-1e-3", "--set", "a=1", "--set", "b=2", "--json", "--", "-x"});
  CHECK(full.folder == "-x");
  CHECK(full.rate == -1e-3);
  CHECK(full.settings == Words{"a=1", "b=2"});
  CHECK(full.json);
}

TEST_CASE("A wrong command line is a usage error that names the option") {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"d"}, "--language is missing"},
      {{"--language", "id"}, "DIR is missing"},
      {{"d", "e", "--language", "id"}, "too many"},
      {{"d", "--language"}, "--language"},
      {{"d", "--epoch=3"}, "did you mean --epochs?"},
      {{"d", "--language", "id", "--epochs", "2.5"}, "--epochs takes a whole number, not '2.5'"},
      {{"d", "--language", "id", "--epochs", "-1"}, "out of range"},
      {{"d", "--language", "id", "--rate", "0,1"}, "--rate takes a number"},
      {{"d", "--language", "id", "--rate", "nan"}, "--rate takes a number"}};
  for (const auto& [words, cause] : cases) {
    CHECK_THROWS_MATCHES(ParsedLine(words), UsageError, MessageMatches(ContainsSubstring(cause)));
  }
}

TEST_CASE("The command line overrides a config file, also one that Windows saved") {
  const test::TemporaryFolder folder;
  const std::string file = folder.write(
      "run.ini",
      "\xEF\xBB\xBFlanguage = id\r\n\r\n# why\r\nepochs = 2\r\nrate=0.5\r\nset = a=1\r\njson = false\r\n");
  const ParsedLine line({"d", "--epochs", "9", "--config", file, "--set", "a=2", "--json"});
  CHECK(line.language == "id");
  CHECK(line.epochs == 9);
  CHECK(line.rate == 0.5);
  CHECK(line.settings == Words{"a=1", "a=2"});
  CHECK(line.json);
  CHECK(ParsedLine({"d", "--language", "id", "--config", folder.write("flag.ini", "json = true")}).json);
}

TEST_CASE("A config file's faults name the file") {
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(ParsedLine({"d", "--config", folder.write("typo.ini", "epoch = 2")}),
                    ContainsSubstring("typo.ini") && ContainsSubstring("did you mean epochs?"));
  CHECK_THROWS_WITH(ParsedLine({"d", "--config", folder.write("colon.ini", "epochs: 2")}),
                    ContainsSubstring("colon.ini") && ContainsSubstring("epochs: 2"));
  CHECK_THROWS_WITH(ParsedLine({"d", "--language", "id", "--config", folder.path()}),
                    ContainsSubstring("cannot read"));
}

TEST_CASE("Commands give exit codes 0, 1 and 2, with help on stdout and errors on stderr") {
  const std::array commands{
      Command{"train", "Trains", [](Arguments words) { ParsedLine({words.begin(), words.end()}); }},
      Command{"fail", "Fails", [](Arguments) { throw Error("no disk"); }}};
  const auto outcome = [&](std::vector<const char*> words) {
    words.insert(words.begin(), "vtx");
    const CapturedStream out(std::cout), err(std::cerr);
    const int code = run_main(static_cast<int>(words.size()), words.data(),
                              [&](Arguments arguments) { run_command("vtx", commands, arguments); });
    return std::format("{} out: {} err: {}", code, out.text(), err.text());
  };
  CHECK(outcome({"train", "d", "--language", "id"}) == "0 out:  err: ");
  CHECK_THAT(outcome({"train", "--help"}),
             ContainsSubstring("0 out: usage: train DIR") && ContainsSubstring("Passes (default: 5)"));
  CHECK_THAT(outcome({"--help"}), ContainsSubstring("0 out: usage: vtx COMMAND"));
  CHECK_THAT(outcome({"fail"}), ContainsSubstring("1 out:  err: ") && ContainsSubstring("error: no disk"));
  CHECK_THAT(outcome({"trian"}),
             ContainsSubstring("2 out:  err: ") && ContainsSubstring("did you mean train?"));
  CHECK_THAT(outcome({}), ContainsSubstring("2 out:  err: "));
}

TEST_CASE("Only a near name is suggested") {
  CHECK(suggestion("serch", Words{"serve", "search"}) == "; did you mean search?");
  CHECK(suggestion("banana", Words{"serve", "search"}).empty());
  CHECK(suggestion("a", Words{}).empty());
}

TEST_CASE("Durations round into the next unit") {
  CHECK(format_duration(42.4) == "42 s");
  CHECK(format_duration(59.6) == "1 min 00 s");
  CHECK(format_duration(7500) == "2 h 05 min");
}
