#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/captions.hpp>
#include <vtx/data/dataset.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("TGIF's addresses name the files in its captions and its splits") {
  const test::TemporaryFolder folder;
  const auto address = [](const std::string& name) {
    return "https://38.media.tumblr.com/9f/tumblr_" + name + ".gif";
  };
  folder.write("tgif-v1.0.tsv", address("a") + "\ta cat jumps.\n" + address("b") + "\ta man, smiling\n" +
                                    address("c") + "\ta dog runs\n" + address("c") + "\ta puppy\n");
  for (const auto& [split, name] : {std::pair{"train", "a"}, {"val", "b"}, {"test", "c"}}) {
    folder.write(std::format("splits/{}.txt", split), address(name) + "\n");
    folder.write(std::format("gifs/tumblr_{}.gif", name), "GIF89a");
  }
  Problems problems;
  const Dataset dataset = load_dataset({folder.path()}, problems);
  problems.throw_if_any("TGIF");
  CHECK(dataset.language == "en");
  CHECK(captions_of(dataset[Split::train]) == std::vector<std::string>{"a cat jumps."});
  CHECK(captions_of(dataset[Split::test]) == std::vector<std::string>{"a dog runs", "a puppy"});
  CHECK(dataset[Split::validation].at(0).clip.path == folder / "gifs/tumblr_b.gif");
}

TEST_CASE("TRECVID's ground truth gives each video its description in every set, in the sets' order") {
  const test::TemporaryFolder folder;
  folder.write("vines.textDescription.A.testingSet", "1    a dog barks\n2    a girl sings\n");
  folder.write("vines.textDescription.B.testingSet", "1    someone sings\r\n\r\n2    a dog\r\n");
  const Path answers = folder.write("vtt.gt", "7 2 1\n\n10\t1\t2\n");
  for (const char* video : {"7.mp4", "10.mp4"}) folder.write(video, "video");
  Problems problems;
  const Dataset dataset = load_dataset({.folder = folder.path(), .only = Split::test}, problems);
  problems.throw_if_any("TRECVID");
  CHECK(captions_of(dataset[Split::test]) ==
        std::vector<std::string>{"a dog barks", "a dog", "a girl sings", "someone sings"});

  folder.write("vtt.gt", "7 2 3\n10 1\n");
  CHECK_THROWS_WITH(read_captions(answers), ContainsSubstring("vtt.gt:1: set B has no description 3") &&
                                                ContainsSubstring("vtt.gt:2: expected a video's number"));
  folder.write("vines.textDescription.B.testingSet", "1 one\n1 another\n");
  CHECK_THROWS_WITH(read_captions(answers), ContainsSubstring("testingSet:2: the number 1 is used twice"));
  std::filesystem::remove(folder / "vines.textDescription.A.testingSet");
  CHECK_THROWS_WITH(read_captions(answers), ContainsSubstring("needs TRECVID's caption sets beside it"));
}
