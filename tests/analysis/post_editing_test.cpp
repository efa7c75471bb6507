#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/analysis/post_editing.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Empty, untranslated and outlying translations are flagged") {
  std::vector<Caption> sources, translations;
  std::vector<std::string_view> expected;
  for (const auto& [source, translation, flag] :
       {std::tuple{"a man is cutting an onion", "seorang pria memotong bawang", ""},
        {"a cat is playing", "seekor kucing bermain", ""},
        {"Hi.", "Selamat pagi", ""},
        {"2010", "2010", ""},
        {"a dog runs", "", "empty"},
        {"A dog runs.", "a dog runs", "untranslated"},
        {"a woman is slowly riding a horse", "kuda", "length"},
        {"a dog", "anjing anjing anjing anjing anjing", "length"}}) {
    sources.push_back({"clip", source});
    translations.push_back({"clip", translation});
    expected.emplace_back(flag);
  }
  CHECK(flag_translations(sources, translations) == expected);
  CHECK(flag_translations(std::span(sources).subspan(4, 1), std::span(translations).subspan(4, 1)).front() ==
        "empty");
  CHECK_THROWS_WITH(flag_translations(sources, std::span(translations).first(2)),
                    ContainsSubstring("the second 2"));
  translations[1].id = "other";
  CHECK_THROWS_WITH(flag_translations(sources, translations), ContainsSubstring("caption 2 is of clip"));
}

TEST_CASE("Post-edits come back from a sorted, filtered spreadsheet") {
  const test::TemporaryFolder folder;
  const std::vector<Caption> machine{{"-a", "=1+1, \"é\""}, {"007", "dua"}, {"007", ""}, {"b", "empat"}};
  export_for_editing(folder / "sheet.csv", machine, machine);
  CHECK_THAT(read_text(folder / "sheet.csv"), ContainsSubstring("'=1+1"));
  CHECK(import_edits(folder / "sheet.csv", machine) == machine);

  const auto import_rows = [&](const std::string& rows) {
    return import_edits(folder.write("edited.csv", "Week 1\r\nNumber;ID;Edited;Machine\r\n" + rows), machine);
  };
  std::vector<Caption> expected = machine;
  expected[1].text = "dua; baris";
  expected[2].text = "tiga";
  CHECK(import_rows("4;b;;empat\r\n3;7;tiga;\r\n2;7;\"dua;\nbaris \";dua\r\n") == expected);
  CHECK(import_rows("1.0;a;;=1+1,  \"e\u0301\"") == machine);
  CHECK_THROWS_WITH(import_rows("2;7;x;empat"), ContainsSubstring("edited.csv:3: the machine column"));
  CHECK_THROWS_WITH(import_rows("2;7;x;dua\n2;7;y;dua"), ContainsSubstring("also on line 3"));
  CHECK_THROWS_WITH(import_rows("5;7;x;dua"), ContainsSubstring("from 1 to 4"));
}

TEST_CASE("Translations of timed captions keep their times") {
  const test::TemporaryFolder folder;
  const std::vector<Caption> timed{{"a", "satu, dua", 2, 1.5, 4, "train", "g"}};
  write_translations(folder / "out.csv", timed);
  CHECK(read_captions(folder / "out.csv") == timed);
  CHECK_THROWS_WITH(write_translations(folder / "out.txt", timed), ContainsSubstring("extension .csv"));
}
