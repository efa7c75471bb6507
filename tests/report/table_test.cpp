#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/report/table.hpp>

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("A table lines up by letters, not bytes") {
  CHECK(format_table({"Sizes", {"Model", "t2v_r1"}, {{"kafé au", "1.5"}, {"b"}}, {"One seed."}}) ==
        "### Sizes\n\n"
        "| Model   | t2v_r1 |\n"
        "| ------- | -----: |\n"
        "| kafé au |    1.5 |\n"
        "| b       |        |\n"
        "\n- One seed.\n");
}

TEST_CASE("Text in a table stays text") {
  CHECK_THAT(format_table({"", {"a"}, {{"x|y\n<b>_z_ [l](u) &lt; \x1b"}}, {}}),
             ContainsSubstring(R"(| x\|y \<b>\_z\_ \[l](u) \&lt;   |)"));
  CHECK_THROWS_WITH(format_table({"T", {"a"}, {{"1", "2"}}, {}}), ContainsSubstring("a row of 2 cells"));
}
