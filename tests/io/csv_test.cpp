#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/random.hpp>
#include <vtx/io/csv.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("A table is found under its title, and rows know their lines") {
  const auto table =
      parse_csv("My clips, 2024;;\r\n\r\nText;Video_ID\r\n\"a;\r\n\"\"b\"\"\";x\r\n;;\r\n \"c\" d ;y\r\n",
                "t.csv", {{"videoid"}, {"caption", "text"}});
  REQUIRE(table);
  REQUIRE(table->rows.size() == 2);
  CHECK(table->column({"videoid"}) == 1);
  CHECK(table->rows[0].line == 4);
  CHECK(table->rows[0][0] == "a;\r\n\"b\"");
  CHECK(table->rows[1].line == 7);
  CHECK(table->rows[1][0] == "\"c\" d");
  CHECK(table->rows[1][table->column({"absent"})].empty());
}

TEST_CASE("A table without its header, with an open quote or too many columns is refused") {
  const test::TemporaryFolder folder;
  const auto read = [&](const std::string& text) {
    return read_csv(folder.write("t.csv", text), {{"id"}, {"text"}});
  };
  CHECK_THROWS_WITH(read("a,b\n"), ContainsSubstring("no header row with the columns id, text"));
  CHECK_THROWS_WITH(read("id,text\na,\"b\nc,\"d\"\n"),
                    ContainsSubstring("t.csv:2: a quoted cell is never closed"));
  CHECK_THROWS_WITH(read("id,text\n" + std::string(20'000, ',')),
                    ContainsSubstring("t.csv:2: over the limit"));
  CHECK(read("id\ttext\na\t\"b\nc\td\n").rows.size() == 2);
}

TEST_CASE("Written cells are never formulas, and read back unchanged") {
  const test::TemporaryFolder folder;
  std::vector<std::vector<std::string>> rows{{"id", "text", "last"}, {"-4ws", "=1+1", "@x"}};
  Random random{1};
  constexpr std::string_view letters = "a'=+-@\",;\t\r\n ";
  for (int row = 0; row < 500; ++row) {
    for (std::string& cell : rows.emplace_back(3)) {
      for (auto size = random.below(5); size > 0; --size) cell += letters[random.below(letters.size())];
    }
    rows.back().back() += "z";
  }
  write_csv(folder / "t.csv", rows);
  CHECK(read_text(folder / "t.csv").starts_with("id,text,last\r\n'-4ws,'=1+1,'@x\r\n"));
  std::vector<std::vector<std::string>> read{rows.front()};
  const CsvTable table = read_csv(folder / "t.csv", {{"id"}});
  for (const CsvRow& row : table.rows) read.push_back(row.cells);
  CHECK(read == rows);
}
