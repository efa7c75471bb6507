#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/combine.hpp>

#include "support/files.hpp"

using namespace vtx;

TEST_CASE("A clip that two datasets put in different splits is refused") {
  const test::TemporaryFolder folder;
  const Path talk = folder.write("talk.mp4", "1111"), held_out = folder.write("test.mp4", "2222");
  const Dataset base{.name = "Base",
                     .splits = {{{{"a", {folder.write("a.mp4", "3333")}, {"satu"}}},
                                 {{"talk@5-9", {talk, 5, 9}, {"dua"}}},
                                 {{"-4wsuPCjDBc_5_15", {}, {"tiga"}}, {"t", {held_out}, {"empat"}}}}}};
  const auto leaks = [&](const Sample& added) {
    Problems problems;
    const Dataset more{.name = "More", .splits = {{{added}}}};
    CHECK(combine_datasets(base, {&more, 1}, {}, problems)[Split::train].size() == 2);
    return problems.list();
  };
  const Path other = folder.write("other.mp4", "4444");
  CHECK(leaks({"copy", {folder.write("copy.mp4", "2222")}, {"x"}}) ==
        std::vector<std::string>{
            "t of Base is in test, but is the same clip as copy of More, in train; remove one of them"});
  CHECK(leaks({"part", {talk, 8, 12}, {"x"}}).size() == 1);
  CHECK(leaks({"t", {other}, {"x", "empat"}}).size() == 1);
  CHECK(leaks({"-4wsuPCjDBc_5_15", {other}, {"x"}}).size() == 1);

  CHECK(leaks({"part", {talk, 9, 12}, {"x"}}).empty());
  CHECK(leaks({"t", {other}, {"x"}}).empty());
  CHECK(leaks(base[Split::train][0]).empty());
}

TEST_CASE("Combined datasets keep their ids apart, and say what they are") {
  const Dataset base{.name = "Base",
                     .language = "id",
                     .splits = {{{{"a", {}, {"1"}}}, {{"b", {}, {"2"}}}, {{"c", {}, {"3"}}}}}};
  const Dataset more{.name = "More", .language = "en", .splits = {{{{"a", {}, {"4"}}}}}};
  const Dataset test{.name = "Other", .language = "id", .splits = {{{}, {}, {{"d", {}, {"5"}}}}}};
  Problems problems;
  const Dataset combined = combine_datasets(base, {&more, 1}, test, problems);
  CHECK(problems.empty());
  CHECK(combined.name == "Base + More in en, tested on Other");
  CHECK(combined[Split::train][0].id == "More/a");
  CHECK(captions_of(combined[Split::test]) == std::vector<std::string>{"5"});
  CHECK(combined.checksum != dataset_checksum(base));
  combine_datasets(base, {}, more, problems);
  CHECK(problems.list() == std::vector<std::string>{"More has no test clips"});
}
