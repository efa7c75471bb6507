#include <cmath>
#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/json.hpp>
#include <vtx/core/random.hpp>

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace vtx::test {

struct JsonSchedule {
  double rate = 0.5;
  int epochs = 3;
};
struct JsonRun {
  std::string name = "run";
  JsonSchedule schedule = {};
  std::vector<int> sizes = {};
};

}  // namespace vtx::test

TEST_CASE("Broken JSON is refused with its source and line") {
  CHECK_THROWS_WITH(parse_json("{\n\"a\": 1,\n}", "a.json"), ContainsSubstring("a.json:3: not valid JSON"));
  for (const char* text : {"", "{\"a\": ", "{} {}"}) CHECK_THROWS_AS(parse_json(text, "a.json"), Error);
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK_NOTHROW(parse_json(nested(max_json_depth), "a.json"));
  CHECK_THROWS_WITH(parse_json(nested(max_json_depth + 1), "a.json"), ContainsSubstring("too deep"));
}

TEST_CASE("JSON is written indented, with plain numbers") {
  const Json value = parse_json(R"({"a\"": [14.5, 2, NaN], "b": [{"c": "é\n"}], "d": {}})", "text");
  CHECK(format_json(value) == R"({
  "a\"": [14.5, 2, null],
  "b": [
    {
      "c": "é\n"
    }
  ],
  "d": {}
})");
}

TEST_CASE("Any finite number survives writing and reading") {
  Random random{1};
  for (int count = 0; count < 500; ++count) {
    const double number = std::ldexp(random.normal(), static_cast<int>(random.below(200)) - 100);
    CHECK(from_json<double>(parse_json(format_json(number), "text"), "number") == number);
  }
}

TEST_CASE("Records convert by their fields' names and keep their defaults") {
  const auto run =
      from_json<test::JsonRun>(parse_json(R"({"schedule": {"rate": 2}, "sizes": [1]})", "text"), "run");
  CHECK(to_json(run) ==
        parse_json(R"({"name": "run", "schedule": {"rate": 2.0, "epochs": 3}, "sizes": [1]})", "text"));
  CHECK_THROWS_WITH(from_json<test::JsonRun>(JsonArray(), "run"), "run must be a JSON object");
  for (const Json& epochs : {Json(1.5), Json("3"), Json(std::numeric_limits<std::int64_t>::max())}) {
    CHECK_THROWS_WITH(from_json<test::JsonSchedule>(JsonObject{{"epochs", epochs}}, "schedule"),
                      ContainsSubstring("epochs cannot be"));
  }
}

TEST_CASE("A null member counts as absent, and one of another type is an error") {
  const Json value = parse_json(R"({"a": 1, "b": null})", "text");
  CHECK(member<int>(value, "a") == 1);
  CHECK(member_or(value, "b", 7) == 7);
  CHECK(find_member(Json(3), "a") == nullptr);
  CHECK_THROWS_WITH(member<int>(value, "b"), "\"b\" is missing");
  CHECK_THROWS_WITH(member_or(value, "a", false), ContainsSubstring("a cannot be 1"));
}

TEST_CASE("A file name that is not UTF-8 still gives JSON that can be read") {
  CHECK(vtx::parse_json(vtx::format_json(vtx::Json("caf\xE9.mp4")), "test") == "caf\uFFFD.mp4");
}
