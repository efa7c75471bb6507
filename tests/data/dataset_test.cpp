#include <algorithm>
#include <map>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/dataset.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/data/published_name.hpp>
#include <vtx/data/video_files.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

using SplitSizes = std::array<std::size_t, 3>;

SplitSizes sizes_of(const Dataset& dataset) {
  return {dataset.splits[0].size(), dataset.splits[1].size(), dataset.splits[2].size()};
}

std::map<std::string, Split> splits_by_id(const Dataset& dataset) {
  std::map<std::string, Split> splits;
  for (const Split split : all_splits) {
    for (const Sample& sample : dataset[split]) splits[sample.id] = split;
  }
  return splits;
}

Dataset load_sound(const DatasetOptions& options) {
  Problems problems;
  Dataset dataset = load_dataset(options, problems);
  problems.throw_if_any("the dataset");
  return dataset;
}

/// Loading opens no video, so any bytes will do.
void add_videos(const test::TemporaryFolder& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) folder.write(name, "video");
}

void expect_problems(const Path& folder, const std::vector<std::string>& expected) {
  Problems problems;
  load_dataset({folder}, problems);
  std::string all;
  for (const std::string& problem : problems.list()) all += problem + "\n";
  INFO(all);
  CHECK(problems.list().size() == expected.size());
  for (const std::string& part : expected) CHECK_THAT(all, ContainsSubstring(part));
}

}  // namespace

TEST_CASE("Videos are found in subfolders and any letter case, without hidden files or link cycles") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"b.MOV", "a/猫 1.mp4", "._b.mov", ".trash/c.mp4", "notes.txt"});
  std::filesystem::create_directory_symlink(folder.path(), folder / "a/loop");
  CHECK(find_videos(folder.path()) == std::vector<Path>{folder / "a/猫 1.mp4", folder / "b.MOV"});
  CHECK_THROWS_WITH(find_videos(folder / "absent"), ContainsSubstring("cannot read the folder"));
}

TEST_CASE("A folder of videos loads with its lists, however a file is named") {
  const test::TemporaryFolder folder;
  add_videos(folder,
             {"set/videos/-a.MP4", "set/videos/day/猫 1.mov", "set/videos/c.avi", "set/videos/d.avi"});
  folder.write("set/captions.id.txt", "-a\tsatu\n猫 1\tdua\nc.avi\ttiga\nvideos/-a.MP4\tempat\nd\tlima\n");
  folder.write("set/captions.en.txt", "-a one\n");
  folder.write("set/train_list.txt", "-a\n");
  folder.write("set/Val_List.txt", "day\\猫 1.mov\n");
  folder.write("set/test_list.txt", "c\n");
  const Dataset dataset = load_sound({folder / "set/"});
  CHECK(dataset.name == "set");
  CHECK(dataset.language == "id");
  REQUIRE(sizes_of(dataset) == SplitSizes{1, 1, 1});
  CHECK(dataset[Split::train][0].captions == std::vector<std::string>{"satu", "empat"});
  CHECK(dataset[Split::validation][0].clip.path == folder / "set/videos/day/猫 1.mov");
  CHECK_THROWS_WITH(load_sound({folder / "set", "fr"}),
                    ContainsSubstring("captions in en, id but not in fr"));
  CHECK_THROWS_WITH(load_sound({folder.path()}), ContainsSubstring("has no captions; expected"));

  folder.write("set/captions.id.txt", "-a\tsatu\n猫 1\tdua\nc\tlain\n-a\tempat\n");
  CHECK(load_sound({folder / "set"}).checksum != dataset.checksum);
}

#ifdef VTX_WITH_UNICODE
TEST_CASE("A file name from macOS matches its id as typed") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"kafe\u0301.mp4"});
  folder.write("captions.id.csv", "video,split,caption\nkaf\u00E9,test,x\n");
  CHECK(sizes_of(load_sound({folder.path()})) == SplitSizes{0, 0, 1});
}
#endif

TEST_CASE("All of a dataset's problems are listed at once") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"a.mp4", "b.mp4", "twice.mp4", "twice.avi", "my clip.mp4", "v.mp4"});
  folder.write("empty.mp4", "");
  folder.write("captions.id.txt", "a x\nb x\nb\ngone x\nempty x\ntwice x\nmy clip x\nv x\nseorang pria\n");
  folder.write("train_list.txt", "a\ngone\nempty\ntwice\nmy\n");
  folder.write("val_list.txt", "v\nsilent\n");
  folder.write("test_list.txt", "b\na\n");
  expect_problems(
      folder.path(),
      {"captions.id.txt:3: b has an empty caption", "captions.id.txt:4: the video gone is missing",
       "empty.mp4: the file is empty", "captions.id.txt:6: twice may be", "to mean \"my clip\", put a tab",
       "captions.id.txt:9: \"seorang\" is no video", "val_list.txt:2: silent has no captions",
       "test_list.txt:2: a is in test, but"});
}

TEST_CASE("A table's ranges are clips, and leaks between its splits are problems") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"a.mp4", "b.mp4", "c.mp4"});
  const std::string table =
      "video;start;end;split;group;caption\na;0;1,5;Train;;x\na;0:00;1.5;;;y\na;1,5;;val;;z\nb;;;test;g;w\n";
  folder.write("captions.jv.csv", table);
  const Dataset dataset = load_sound({folder.path()});
  CHECK(splits_by_id(dataset) == std::map<std::string, Split>{{"a@0-1.5", Split::train},
                                                              {"a@1.5-end", Split::validation},
                                                              {"b", Split::test}});
  CHECK(dataset[Split::train][0].captions.size() == 2);
  CHECK(dataset[Split::train][0].clip.end_s == 1.5);

  folder.write("captions.jv.csv",
               table + "a;7;8;test;;x\nc;1;2;train;g;x\nb;;;train;;x\nc;3;4;;;x\nb;;;tset;;x\n");
  expect_problems(folder.path(),
                  {"and their times overlap", "both are in the group g", "csv:8: b is in train, but",
                   "csv:9: c@3-4 has no split", "csv:10: the split must be"});
}

TEST_CASE("Made splits keep videos and groups whole, whatever the order, language or other videos") {
  const test::TemporaryFolder folder;
  std::string forward, backward;
  for (int video = 0; video < 200; ++video) {
    folder.write(std::format("v{}.mp4", video), "video");
    const std::string rows = std::format("v{0},0,1,g{1},x\nv{0},1,2,,x\n", video, video / 2);
    forward += rows;
    if (video < 180) backward.insert(0, rows);
  }
  folder.write("captions.id.csv", "video,start,end,group,caption\n" + forward);
  folder.write("captions.en.csv", "video,start,end,group,caption\n" + backward);
  const Dataset dataset = load_sound({folder.path()});
  const auto splits = splits_by_id(dataset);
  CHECK(dataset[Split::train].size() >= 240);
  CHECK(dataset[Split::validation].size() >= 20);
  CHECK(dataset[Split::test].size() >= 40);
  for (int video = 0; video < 200; ++video) {
    CHECK(splits.at(std::format("v{}@1-2", video)) == splits.at(std::format("v{}@0-1", video ^ 1)));
  }
  CHECK(std::ranges::includes(splits, splits_by_id(load_sound({folder.path(), "English"}))));

  for (const int limit : {3, 4, 50}) {
    const auto few = splits_by_id(load_sound({folder.path(), "", limit}));
    CHECK(std::ssize(few) == limit);
    CHECK(std::ranges::includes(splits, few));
  }
  CHECK(sizes_of(load_sound({folder.path(), "", 3})) == SplitSizes{1, 1, 1});
  CHECK(load_sound({folder.path(), "", 1000}).checksum == dataset.checksum);
  CHECK_THROWS_AS(load_sound({folder.path(), "", 2}), UsageError);
}

TEST_CASE("Three videos fill three splits, and a missing split comes from train") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"a.mp4", "b.mp4", "c.mp4"});
  folder.write("captions.txt", "a x\nb x\n");
  expect_problems(folder.path(), {"too few"});
  folder.write("captions.txt", "a x\nb x\nc x\n");
  CHECK(sizes_of(load_sound({folder.path(), "su"})) == SplitSizes{1, 1, 1});
  for (const std::string id : {"a", "b", "c"}) {
    folder.write("test_list.txt", id);
    const Dataset dataset = load_sound({folder.path()});
    REQUIRE(sizes_of(dataset) == SplitSizes{1, 1, 1});
    CHECK(dataset[Split::test][0].id == id);
  }
}

TEST_CASE("MSVD is always on its standard split, and has its name only when whole") {
  REQUIRE(std::ranges::is_sorted(msvd::ids()));
  CHECK(msvd::resolve_alias("vid1301") == "eyhzdC936uk_15_27");
  for (const char* other : {"vid", "vid0", "vid1971", "vid1a", "video1"})
    CHECK(msvd::resolve_alias(other) == other);

  const test::TemporaryFolder folder;
  std::string captions;
  for (const std::string_view id : msvd::ids()) {
    folder.write(std::format("YouTubeClips/{}.avi", id), "video");
    for (int caption = 0; caption < 41; ++caption) captions.append(id) += " x\n";
  }
  folder.write("MSVD-indonesian.txt", captions);
  folder.write("AllVideoDescriptions.txt", "# few\nvid1 x\nvid1201 x\nvid1301 x\n");
  folder.write("test_list.txt", "-4wsuPCjDBc_5_15\n");
  const Dataset dataset = load_sound({folder.path()});
  CHECK(dataset.name == "MSVD-Indonesian");
  CHECK(sizes_of(dataset) == SplitSizes{1200, 100, 670});
  const Dataset english = load_sound({folder.path(), "en"});
  CHECK(english.name == folder.path().filename());
  CHECK(english[Split::validation].at(0).id == "bQJQGoJF7_k_162_169");

  std::filesystem::remove_all(folder / "YouTubeClips");
  add_videos(folder, {"videos/vid1.avi", "videos/vid2.avi", "videos/vid1300.avi", "videos/vid1970.avi"});
  Problems problems;
  CHECK(load_dataset({folder.path()}, problems).missing_videos.size() == 1966);
  CHECK_THAT(problems.list().at(25), ContainsSubstring("1966 of 1970 in all"));
  CHECK(sizes_of(load_sound({folder.path(), "", 20})) == SplitSizes{2, 1, 1});
}

TEST_CASE("MSR-VTT's splits serve its translations, and lists override them") {
  const test::TemporaryFolder folder;
  add_videos(folder, {"TrainValVideo/video0.mp4", "TrainValVideo/video1.mp4", "TestVideo/video2.mp4"});
  folder.write("train_val_videodatainfo.json", R"({"videos": [{"video_id": "video0", "split": "train"},
      {"video_id": "video1", "split": "validate"}],
      "sentences": [{"video_id": "video0", "caption": "x"}, {"video_id": "video1", "caption": "y"}]})");
  folder.write("test_videodatainfo.json", R"({"videos": [{"video_id": "video2", "split": "test"}],
      "sentences": [{"video_id": "video2", "caption": "z"}]})");
  folder.write("captions.id.txt", "video0 x\nvideo1 y\nvideo2 z\n");
  const std::map<std::string, Split> official{
      {"video0", Split::train}, {"video1", Split::validation}, {"video2", Split::test}};
  for (const char* language : {"en", "id"})
    CHECK(splits_by_id(load_sound({folder.path(), language})) == official);
  folder.write("test_list.txt", "video0\n");
  CHECK(load_sound({folder.path(), "en"})[Split::test].at(0).id == "video0");
}

TEST_CASE("MSR-VTT has its name only when whole and on its official split") {
  std::vector<detail::CandidateClip> clips;
  for (int number = 0; number < 10'000; ++number) {
    const Split split = number >= 7010 ? Split::test : number >= 6513 ? Split::validation : Split::train;
    clips.push_back(
        {.sample = {std::format("video{}", number), {}, std::vector<std::string>(20)}, .split = split});
  }
  std::ranges::sort(clips, {}, [](const auto& clip) -> const std::string& { return clip.sample.id; });
  CHECK(detail::published_name(clips, {.language = "en"}) == "MSR-VTT");
  CHECK(detail::published_name(clips, {.language = "id"}).empty());
  clips.front().split = Split::test;
  CHECK(detail::published_name(clips, {.language = "en"}).empty());
}
