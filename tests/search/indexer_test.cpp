#include <array>
#include <fstream>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <unistd.h>

#include <vtx/core/parallel.hpp>
#include <vtx/media/video.hpp>
#include <vtx/search/windows.hpp>

#include "support/search.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

namespace {

using Names = std::set<std::string>;
using Counts = std::array<std::int64_t, 4>;

/// Added, unchanged, removed, failed.
Counts counts(const IndexingReport& report) {
  return {report.added, report.unchanged, report.removed, std::ssize(report.failures)};
}

/// Fails after some windows, as a run that is interrupted does.
struct Interrupted : RetrievalModel {
  std::shared_ptr<const RetrievalModel> model;
  mutable std::int64_t windows_left = 0;

  Encoded embed(std::span<const Sample> samples, const TensorCache& cache,
                Problems& problems) const override {
    if (windows_left <= 0) throw std::runtime_error("interrupted");
    windows_left -= std::ssize(samples);
    return model->embed(samples, cache, problems);
  }
  Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const override {
    return model->embed(queries, cache);
  }
  at::Tensor scores(const Encoded& queries, const Encoded& clips) const override {
    return model->scores(queries, clips);
  }
};

}  // namespace

TEST_CASE("Long videos are cut into windows, and clips stay whole") {
  CHECK(cut_into_windows("a.mp4", 34.9, 10).size() == 1);
  CHECK(cut_into_windows("a.mp4", 7200, 0).size() == 1);
  const auto windows = cut_into_windows("a.mp4", 44, 10);
  REQUIRE(windows.size() == 4);
  CHECK(windows[2].start_s == 20);
  CHECK(windows[2].end_s == 30);
  CHECK(!windows[3].end_s);
  CHECK_THROWS_WITH(cut_into_windows("a.mp4", 1e300, 10), ContainsSubstring("over the limit"));
}

TEST_CASE("An index follows new, changed and deleted files") {
  Collection own;
  own.add("a.mp4", 1);
  own.add("day 1/b.MP4", 2);
  own.add("day 2/c.mp4", 3);
  own.scratch.write("videos/notes.txt", "no video");
  CHECK(counts(own.update()) == Counts{3, 0, 0, 0});
  const float before = own.searcher().find_like(Clip{own.videos / "a.mp4"}).front().score;
  CHECK(before > 0.9999);

  own.add("a.mp4", 4);
  own.add("d.mp4", 5);
  fs::remove(own.videos / "day 2/c.mp4");  // its folder is left empty
  CHECK(counts(own.update()) == Counts{2, 1, 1, 0});
  CHECK(own.names() == Names{"a.mp4", "d.mp4", "day 1/b.MP4"});
  CHECK(own.searcher().find_like(Clip{own.videos / "a.mp4"}).front().score > 0.9999);
  CHECK(own.index.videos().size() == 3);
}

TEST_CASE("Unchanged, touched, moved, swapped and copied files decode nothing") {
  Collection own;
  const Path a = own.add("a.mp4", 1), b = own.add("b.mp4", 2);
  own.add("old/c.mp4", 3, 50);
  own.scratch.write("videos/broken.mp4", "no video");
  CHECK(counts(own.update()) == Counts{3, 0, 0, 1});
  const auto model = std::exchange(own.model, nullptr);
  const std::int64_t decoded = videos_decoded();

  CHECK(counts(own.update()) == Counts{0, 3, 0, 1});
  fs::last_write_time(a, fs::last_write_time(a) - std::chrono::hours(1));
  fs::rename(own.videos / "old", own.videos / "new");
  const IndexingReport moved = own.update();
  CHECK(counts(moved) == Counts{0, 3, 0, 1});
  CHECK((moved.moved == 1 && moved.unavailable == 0));

  fs::rename(a, own.scratch / "aside");
  fs::rename(b, a);
  fs::rename(own.scratch / "aside", b);
  fs::copy(own.videos / "new/c.mp4", own.videos / "copy.mp4");
  own.update();
  CHECK(videos_decoded() == decoded);

  own.model = model;
  CHECK(own.names() == Names{"a.mp4", "b.mp4", "copy.mp4", "new/c.mp4"});
  CHECK(own.index.totals().windows == 12);
  CHECK(own.searcher().find_like(Clip{a}).front().moment.video.path == a);
}

TEST_CASE("A change that keeps a file's size and date is noticed") {
  Collection own;
  const Path video = own.add("a.mp4", 1);
  own.update();
  const auto date = fs::last_write_time(video);
  own.scratch.write("videos/a.mp4", std::string(fs::file_size(video), 'x'));
  fs::last_write_time(video, date);
  CHECK(counts(own.update()) == Counts{0, 0, 0, 1});
  CHECK(own.index.totals().windows == 0);
}

TEST_CASE("Unreadable files are listed, and the others go on") {
  Collection own;
  own.add("good.mp4", 1);
  own.scratch.write("videos/empty.mp4", "");
  own.scratch.write("videos/cut.mp4", read_bytes(fixture("video/open_gop.mp4")).substr(0, 3000));
  fs::copy(fixture("video/audio_only.m4a"), own.videos / "sound.mp4");
  fs::create_symlink("absent", own.videos / "link.mp4");
  const IndexingReport report = own.update();
  CHECK(counts(report) == Counts{1, 0, 0, 4});
  for (const char* name : {"empty.mp4", "cut.mp4", "sound.mp4", "link.mp4"})
    CHECK(std::ranges::count_if(report.failures, [&](const auto& line) { return line.contains(name); }) == 1);

  const std::int64_t decoded = videos_decoded();
  CHECK(counts(own.update({}, {.retry = true})) == Counts{0, 1, 0, 4});
  CHECK(videos_decoded() == decoded + 3);
  own.add("empty.mp4", 2);
  CHECK(counts(own.update()) == Counts{1, 1, 0, 3});
}

TEST_CASE("Damage costs a long video only the windows that it is in") {
  Collection own;
  fs::create_directory(own.videos);
  Random random{1};
  const auto noise = [&](int) {
    Image image = Image::black(32, 32);
    for (auto& value : image.pixels) value = static_cast<std::uint8_t>(random.next());
    return image;
  };
  write_video(own.videos / "long.mp4", 60, noise, {.frame_rate = 1, .options = "g=5"});
  std::string bytes = read_bytes(own.videos / "long.mp4");
  bytes.replace(bytes.size() * 2 / 5, 1000, 1000, '\xff');
  own.scratch.write("videos/long.mp4", bytes);
  const IndexingReport report = own.update();
  REQUIRE(counts(report) == Counts{0, 0, 0, 1});
  CHECK_THAT(report.failures[0], ContainsSubstring("long.mp4") && ContainsSubstring("damaged"));
  CHECK(own.index.totals().windows == 5);
}

TEST_CASE("Several folders share an index, and each is updated alone") {
  Collection own;
  own.add("one/a.mp4", 1);
  own.add("one/b.mp4", 2);
  own.add("one more/c.mp4", 3);
  const Path one = own.videos / "one", other = own.videos / "one more";
  CHECK(counts(own.update({one / "", other, one / "a.mp4"})) == Counts{3, 0, 0, 0});
  fs::remove(other / "c.mp4");
  const IndexingReport report = own.update({one / ".." / "one"});
  CHECK(counts(report) == Counts{0, 2, 0, 0});
  CHECK(report.unavailable == 0);
  CHECK(own.names().size() == 3);
}

TEST_CASE("A folder that is out of reach keeps its videos, until they are pruned") {
  Collection own;
  own.add("a.mp4", 1);
  own.add("disk/b.mp4", 2);
  own.add("disk/deeper/c.mp4", 3);
  own.update();
  const auto keeps = [&](std::int64_t unavailable) {
    const IndexingReport report = own.update();
    return report.removed == 0 && report.unavailable == unavailable && own.index.totals().videos == 3;
  };
  for (const auto& [folder, held] : {std::pair{own.videos / "disk", 2}, {own.videos, 3}}) {
    fs::rename(folder, own.scratch / "unmounted");
    CHECK(keeps(held));
    fs::create_directory(folder);
    CHECK(keeps(held));
    fs::remove(folder);
    fs::rename(own.scratch / "unmounted", folder);
    CHECK(counts(own.update()) == Counts{0, 3, 0, 0});
  }

  SECTION("unreadable") {
    fs::permissions(own.scratch.path(), fs::perms::all);
    fs::permissions(own.videos / "disk", fs::perms::none);
    constexpr uid_t nobody = 65534;
    const uid_t user = geteuid();
    if (user == 0) REQUIRE(seteuid(nobody) == 0);  // root reads everything
    const boost::scope::scope_exit restore([&] {
      CHECK(seteuid(user) == 0);
      fs::permissions(own.videos / "disk", fs::perms::owner_all);
    });
    CHECK_THAT(FolderListing(std::vector{own.videos}).problems().at(0),
               ContainsSubstring("disk: Permission denied"));
    CHECK(keeps(2));
  }
  SECTION("pruned") {
    fs::remove_all(own.videos / "disk");
    CHECK(counts(own.update({}, {.prune = true})) == Counts{0, 1, 2, 0});
    fs::remove(own.videos / "a.mp4");
    CHECK(own.update().removed == 0);
    CHECK(own.update({}, {.prune = true}).removed == 1);
    CHECK(own.names().empty());
  }
}

TEST_CASE("An interrupted run keeps its windows, and the next embeds only the others") {
  Collection own;
  const std::int64_t windows = 3 * thread_count() + 4;
  own.add("long.mp4", 1, static_cast<int>(10 * windows));
  const auto failing = std::make_shared<Interrupted>();
  failing->model = std::exchange(own.model, failing);
  failing->windows_left = 1;
  CHECK_THROWS_WITH(own.update(), "interrupted");
  const std::int64_t kept = own.index.totals().windows;
  CHECK((kept > 0 && kept < windows));

  failing->windows_left = 10'000;
  CHECK(counts(own.update()) == Counts{1, 0, 0, 0});
  CHECK(10'000 - failing->windows_left == windows - kept);
  CHECK(own.index.totals().windows == windows);
}
