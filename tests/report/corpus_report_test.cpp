#include <regex>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/media/video_writer.hpp>
#include <vtx/report/corpus_report.hpp>
#include <vtx/report/corpus_study.hpp>
#include <vtx/report/svg.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Bars are in proportion, and a cloud's words do not overlap") {
  std::vector<LabelledValue> words;
  for (int rank = 1; rank <= 150; ++rank) words.push_back({std::format("word{}", rank), 600.0 / rank});
  const std::string bars = bar_chart_svg("T", std::span(words).first(2));
  std::smatch widths;
  REQUIRE(std::regex_search(bars, widths,
                            std::regex(R"re(width="([\d.]+)" height="14".*\n.*width="([\d.]+)")re")));
  CHECK(std::abs(std::stod(widths[1]) - 2 * std::stod(widths[2])) < 0.2);

  const std::string cloud = word_cloud_svg("T", words);
  const std::regex placed(R"re(x="([\d.]+)" y="([\d.]+)" font-size="([\d.]+)" textLength="([\d.]+)")re");
  std::vector<std::array<double, 4>> boxes;  // left, right, top, bottom
  for (std::sregex_iterator word(cloud.begin(), cloud.end(), placed), end; word != end; ++word) {
    const double x = std::stod((*word)[1]), y = std::stod((*word)[2]), size = std::stod((*word)[3]);
    const std::array box{x, x + std::stod((*word)[4]), y - 0.76 * size, y + 0.2 * size};
    CHECK(std::ranges::none_of(boxes, [&](const auto& other) {
      return box[0] < other[1] && other[0] < box[1] && box[2] < other[3] && other[2] < box[3];
    }));
    boxes.push_back(box);
  }
  CHECK(boxes.size() == words.size());
}

TEST_CASE("A corpus report shows parallel captions and frames, and text stays text") {
  const test::TemporaryFolder folder;
  write_video(folder / "videos/a.mp4", 8, [](int) { return Image::black(32, 32); });
  std::vector<CountedCorpus> corpora{{"<i>en", {{"a", "the <script> dog"}, {"b", "the cat"}}},
                                     {"id", {{"a", "anjing"}, {"b", "kucing"}}}};
  for (CountedCorpus& corpus : corpora) corpus.statistics = corpus_statistics(corpus.captions);
  const CorpusReportOptions options{.top_words = 1, .stop_words = {"the"}, .videos = folder / "videos"};
  write_corpus_report(folder.path(), corpora, options);

  const std::string page = read_text(folder / "index.html");
  CHECK_THAT(page, ContainsSubstring("the &#60;script&#62; dog</td><td dir=auto>anjing") &&
                       !ContainsSubstring("kucing"));
  CHECK(read_bytes(folder / "clip-1.apng").starts_with("\x89PNG"));
  for (const char* name : {"index.html", "cloud-1.svg", "words-1.svg"}) {
    CHECK_THAT(read_text(folder / name), !ContainsSubstring("<script") && !ContainsSubstring("<i>"));
  }
  CHECK(corpus_summary_table(corpora).rows[6] ==
        std::vector<std::string>{"mean length", "2.50", "1.00", "-60.0%"});
  CHECK(frequent_words_table(corpora, options).rows ==
        std::vector<Words>{{"1", "<script>", "1", "anjing", "1"}});
  CHECK(corpus_json(corpora[0], options).at("vocabulary") == 4);
}

TEST_CASE("A study limits its items, scales its cells and says when it holds a caption out") {
  const test::TemporaryFolder folder;
  folder.write("edited.txt", "b satu\na dua\nb tiga\n");
  const std::array arguments{
      "study",   "--data", folder.path().c_str(), "--out", folder.path().c_str(), "--edited", "edited.txt",
      "--limit", "1"};
  CorpusStudy study("study", "T");
  REQUIRE(study.run(arguments.size(), arguments.data(), [&] {
    study.columns = {{"Id", "id"}, {"Share", "share", 1, 100}};
    for (const DescribedItem& item : study.items())
      study.add_row("row", JsonObject{{"id", item.id}, {"share", 0.25}});
  }) == 0);
  const auto table = member<Table>(read_json(folder / "results.json"), "table");
  CHECK(table.rows == std::vector<Words>{{"row", "b", "25.0"}});
  CHECK_THAT(table.notes.at(0), ContainsSubstring("held out"));
}
