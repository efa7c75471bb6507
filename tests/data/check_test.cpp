#include <algorithm>

#include <catch2/catch_test_macros.hpp>

#include <vtx/data/check.hpp>

#include "support/files.hpp"

using namespace vtx;

#ifdef VTX_WITH_FFMPEG
TEST_CASE("Checking names every missing, empty, damaged, truncated and audio-only video, and a late range") {
  const test::TemporaryFolder folder;
  const std::string video = read_bytes(test::fixture("video/open_gop.mp4"));
  std::string captions =
      "video,start,end,split,caption\nsound,,,train,x\nsound,,,train,y\nshort,900,901,val,x\n";
  for (const char* id : {"absent", "empty", "noise", "cut", "audio"})
    captions += std::format("{},,,test,x\n", id);
  folder.write("captions.id.csv", captions + "noise,0,1,test,x\n");
  folder.write("sound.mp4", video);
  folder.write("short.mp4", video);
  folder.write("empty.mp4", "");
  folder.write("noise.mp4", "<html>Not found</html>");
  folder.write("cut.mp4", video.substr(0, video.size() / 2));
  folder.write("audio.mp4", read_bytes(test::fixture("video/audio_only.m4a")));

  Problems problems;
  const JsonObject summary = dataset_summary(check_dataset({folder.path()}, problems));
  CHECK(summary.at("clips") == 1);
  CHECK(summary.at("splits").at("train").at("captions") == 2);
  CHECK(summary.at("missing_videos") == JsonArray{"absent"});
  const auto list = problems.list();
  CHECK(list.size() == 6);
  for (const char* name : {"absent", "empty.mp4", "noise.mp4", "cut.mp4", "audio.mp4", "short.mp4"}) {
    INFO(name);
    CHECK(std::ranges::count_if(list, [&](const std::string& problem) { return problem.contains(name); }) ==
          1);
  }
}
#endif

TEST_CASE("A folder that is no dataset is a problem like any other") {
  const test::TemporaryFolder folder;
  Problems problems;
  CHECK(dataset_summary(check_dataset({folder.path()}, problems)).at("clips") == 0);
  CHECK(problems.list().at(0).contains("has no captions"));
}
