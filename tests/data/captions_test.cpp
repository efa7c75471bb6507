#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/captions.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

std::vector<Caption> captions_of(const Path& name, std::string_view text,
                                 const CaptionOptions& options = {}) {
  const test::TemporaryFolder folder;
  return read_captions(folder.write(name, text), options);
}

}  // namespace

TEST_CASE("Every caption format gives the same captions") {
  const std::map<std::string, std::vector<std::string>> expected{{"-a", {"kucing, tidur", "猫"}},
                                                                 {"7", {"anjing"}}};
  const std::vector<std::pair<Path, std::string>> files{
      {"c.txt", "-a kucing, tidur\n-a 猫\n7 anjing"},
      {"c.txt", "\uFEFF# comment\r\nid caption\r\n\r\n-a.MP4   kucing, tidur \r\n-a\t猫\r7.avi anjing\r\n"},
      {"c.txt", "-a\u00A0kucing,\u00A0tidur\n-a 猫\n7 anjing"},
      {"c.txt", "-a\t\"kucing, tidur\"\n\"-a\"\t\"猫\"\n7\tanjing\n"},
      {"c.csv", "video,caption,\n-a,\"kucing,\u00A0tidur\",0\n-a,猫,1\n7,anjing,2\n"},
      {"c.token", "-a.jpg#0\tkucing, tidur\n-a.jpg#1\t猫\n7.jpg#0\tanjing\n"},
      {"c.csv", "key,vid_key,video_id,sentence\nr0,m,-a,\"kucing,\ntidur\"\nr1,m,-a,猫\nr2,m,7,anjing\n"},
      {"c.csv", "Daftar klip;;\n;;\nID;Caption;Video\n1;kucing, tidur;'-a\n2;猫;-a.mp4\n;;\n3;anjing;7\n"},
      {"c.tsv", "File name\tCaption 1\tCaption 2\n-a\tkucing, tidur\t猫\n7\tanjing\t\n"},
      {"c.json", R"({"-a": ["kucing, tidur", "猫"], "7.mp4": "anjing"})"},
      {"c.json",
       R"({"-a": [{"caption": "kucing, tidur"}, {"caption": "猫"}], "7": [{"caption": "anjing"}]})"},
      {"piped",
       R"([{"image_id": "-a", "caption": ["kucing, tidur", "猫"]}, {"caption": "anjing", "image_id": 7}])"},
      {"c.json", R"({"images": [], "annotations": [{"id": 1, "image_id": "-a", "caption": "kucing, tidur"},
          {"id": 2, "image_id": "-a", "caption": "猫"}, {"id": 3, "image_id": 7, "caption": "anjing\n"}]})"},
      {"c.jsonl",
       "{\"video\": \"-a\", \"text\": [\"kucing, tidur\", \"猫\"]}\n\n{\"video\": 7, \"text\": "
       "\"anjing\"}\n"}};
  for (const auto& [name, text] : files) {
    INFO(text);
    CHECK(group_by_id(captions_of(name, text)) == expected);
  }
}

TEST_CASE("MSR-VTT's JSON gives splits but no times") {
  CHECK(captions_of("c.json",
                    R"({"videos": [{"video_id": "video0", "start time": 3, "split": "validate", "id": 0}],
      "sentences": [{"caption": "a car", "video_id": "video0", "sen_id": 5}]})") ==
        std::vector<Caption>{{.id = "video0", .text = "a car", .split = "validate"}});
}

TEST_CASE("Microsoft's MSVD table names clips by their times, and needs a language") {
  const std::string text =
      "VideoID,Start,End,WorkerID,Source,AnnotationTime,Language,Description\n"
      "-ab,5.0,15,1,clean,9,English,A cat.\n-ab,5,15,2,clean,9,German,Eine "
      "Katze.\n-ab,5,15,3,clean,9,English,\n";
  CHECK(captions_of("c.csv", text, {.language = "en"}) == std::vector<Caption>{{"-ab_5_15", "A cat.", 2}});
  CHECK_THROWS_WITH(captions_of("c.csv", text), ContainsSubstring("captions in de, en; choose one"));
}

TEST_CASE("Times are read as people write them") {
  const auto end_of = [](const std::string& time) {
    return captions_of("c.csv", "video,Start (s),End,caption\na,0,\"" + time + "\",x\n").at(0).end_s;
  };
  for (const char* time : {"62.1", "62,1", "62.1 s", "1:02.1", "00:01:02,100"}) CHECK(end_of(time) == 62.1);
  for (const char* time : {"soon", "-1", "1:75", "nan", "inf", "1:2:3:4", "1.2.3", "s", "1:"}) {
    CHECK_THROWS_WITH(end_of(time), ContainsSubstring("c.csv:2: expected a time"));
  }
  CHECK_THROWS_WITH(end_of("1,500"), ContainsSubstring("thousands separator"));
  CHECK_THROWS_WITH(end_of("0"), ContainsSubstring("not after its start"));
  CHECK(captions_of("c.csv", "video;end;caption\na;1,500;x\n").at(0).end_s == 1.5);
}

TEST_CASE("All faulty captions are listed, and the others are kept") {
  const test::TemporaryFolder folder;
  Problems problems;
  CHECK(read_captions(folder.write("c.csv", "id,caption\na,\n,b\nc,d,e\n#NAME?,f\ng,h\n"), problems).size() ==
        1);
  const auto list = problems.list();
  REQUIRE(list.size() == 4);
  CHECK_THAT(list[0], ContainsSubstring("c.csv:2: a has an empty caption"));
  CHECK_THAT(list[1], ContainsSubstring("c.csv:3: the caption \"b\" has no id"));
  CHECK_THAT(list[2], ContainsSubstring("c.csv:4: 3 cells under a header of 2"));
  CHECK_THAT(list[3], ContainsSubstring("c.csv:5: a spreadsheet replaced"));
  CHECK_THROWS_WITH(captions_of("c.json", "{\"a\": \"\\\":{\",\n\"a\": \"y\"}"),
                    ContainsSubstring("c.json:2: the key \"a\" is repeated"));
  CHECK_THROWS_WITH(captions_of("c.txt", "\n"), ContainsSubstring("has no captions"));
  for (const char* table : {"a;b c\nd;e f\n", "a\t0\tb\nc\t1\td\n"}) {
    CHECK_THROWS_WITH(captions_of("c.txt", table), ContainsSubstring("no header row"));
  }
  CHECK_THROWS_WITH(captions_of("c.csv", "a,b c\n"), ContainsSubstring("no header row"));
  CHECK_THROWS_WITH(captions_of("c.json", R"([{"id": 1}])"),
                    ContainsSubstring("expected an object with a \"caption\""));
}

TEST_CASE("Written captions read back, empty ones and ids with spaces included") {
  const test::TemporaryFolder folder;
  for (const std::string id : {"-a", "hari libur"}) {
    const std::vector<Caption> captions{{id, "dua kata", 1}, {id + "2", "", 2}};
    write_captions(folder / "c.txt", captions);
    CHECK(read_captions(folder / "c.txt", {.keep_empty = true}) == captions);
  }
}

TEST_CASE("A list of ids may be plain or a table") {
  const test::TemporaryFolder folder;
  for (const char* text : {"-a\nb c", "\uFEFF-a.avi\r\n\r\n b c \r\n", "\"-a\";\n;\nb c;\n",
                           "Test\nvideo_id\n-a\nb c\n", "key,video_id\n1,-a\n2,b c\n"}) {
    CHECK(read_ids(folder.write("ids.txt", text)) == std::vector<std::string>{"-a", "b c"});
  }
}

#ifdef VTX_WITH_UNICODE
TEST_CASE("Decomposed accents give the same caption as composed ones") {
  CHECK(captions_of("c.txt", "a kafe\u0301\n").at(0).text == "kaf\u00E9");
}
#endif

TEST_CASE("A JSON list is read whatever its extension, and oversized or binary fields are refused") {
  CHECK(captions_of("c.jsonl", "[\n{\"video\": \"a\",\n\"caption\": \"kucing\"}\n]").at(0).text == "kucing");
  CHECK_THROWS_WITH(captions_of("c.json", R"({"a": ["ku\u0000cing"]})"), ContainsSubstring("NUL"));
  CHECK_THROWS_WITH(captions_of("c.txt", "a " + std::string(65'537, 'x')),
                    ContainsSubstring("over the limit"));
  CHECK_THROWS_WITH(captions_of("c.txt", std::string(1025, 'a') + " kucing"),
                    ContainsSubstring("1025 bytes"));
}
