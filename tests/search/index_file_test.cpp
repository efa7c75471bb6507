#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "support/search.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
namespace fs = std::filesystem;

TEST_CASE("The sample of index format 1 opens, and finds its own videos") {
  const TemporaryFolder folder;
  fs::copy(fixture("formats/index-1.vtx"), folder / "index.vtx");
  IndexFile index = IndexFile::open(folder / "index.vtx");
  CHECK(index.settings().window_s == 1);
  CHECK(index.videos().size() == 3);
  CHECK((index.totals().videos == 2 && index.totals().windows == 6));
  const auto model = index.settings().model.found_at(fixture("formats/retriever-1")).load({});
  Searcher searcher(std::move(index), model);
  const Hit best = searcher.find_like(Clip{fixture("video/mpeg4.avi"), 3, 4}).front();
  CHECK(best.moment.video.path == "/videos/mpeg4.avi");
  CHECK(best.moment.start_s == 3);
  CHECK_THAT(best.score, WithinAbs(1, 1e-5));
  CHECK(searcher.find("merah").size() == 6);
}

TEST_CASE("A file that is not an index is refused and left as it is") {
  const TemporaryFolder folder;
  vtx::detail::Database(folder / "other.db").run("CREATE TABLE songs (title)");
  for (const Path& file :
       {folder / "other.db", folder.write("one", "x"), folder.write("notes.txt", std::string(5000, 'n'))}) {
    const std::string before = read_bytes(file);
    CHECK_THROWS_WITH(IndexFile::find(file), ContainsSubstring("is not a vtx index"));
    CHECK(read_bytes(file) == before);
  }
  CHECK_THROWS_WITH(IndexFile::find(folder.path()), ContainsSubstring("not a regular file"));
  CHECK_THROWS_WITH(IndexFile::open(folder / "absent.vtx"), ContainsSubstring("there is no index"));
  CHECK(!fs::exists(folder / "absent.vtx"));
}

TEST_CASE("A later format and a damaged index give clear errors") {
  Collection own;
  own.add("a.mp4", 1);
  own.add("b.mp4", 2);
  own.update();
  const auto fails_after = [&](const char* sql, const char* message) {
    const Path copy = own.scratch.write("copy.vtx", read_bytes(own.index.path()));
    vtx::detail::Database(copy).run(sql);
    CHECK_THROWS_WITH(Searcher(IndexFile::open(copy), own.model).find("merah"), ContainsSubstring(message));
  };
  fails_after("PRAGMA user_version = 2", "upgrade vtx");
  fails_after("UPDATE windows SET whole = x'00000000' WHERE id = 2", "is damaged");
  fails_after("UPDATE windows SET whole = x'00000000'", "wide");
  fails_after("UPDATE parts SET count = 0", "is damaged");
  fails_after("DELETE FROM parts WHERE id = 1", "is damaged");
  const Path cut = own.scratch.write("cut.vtx", read_bytes(own.index.path()).substr(0, 20'000));
  CHECK_THROWS_WITH(Searcher(IndexFile::open(cut), own.model).find("merah"),
                    ContainsSubstring("index again"));
}

TEST_CASE("File names stay text in SQL") {
  Collection own;
  const std::set<std::string> names{"x'); DROP TABLE videos; --.mp4", "=1+\"1\" 100%_?.mp4",
                                    "line\nbreak.mp4", "caf\xe9.mp4"};
  for (int colour = 0; const std::string& name : names) own.add(name, ++colour);
  CHECK(own.update().added == 4);
  CHECK(own.update().unchanged == 4);
  CHECK(own.names() == names);
}

TEST_CASE("A model is known by its content, wherever it lies") {
  const TemporaryFolder folder;
  fs::copy(fixture("formats/retriever-1"), folder / "model", fs::copy_options::recursive);
  const IndexModel recorded = IndexModel::named(folder / "model");
  folder.write("model/notes.txt", "my best run");
  CHECK(recorded.found_at("").content == recorded.content);
  CHECK_THROWS_WITH(recorded.found_at("concepts"), ContainsSubstring("not concepts"));
  CHECK_THROWS_WITH(IndexModel::named("concepts").found_at("clip"), ContainsSubstring("not clip"));
  CHECK_THROWS_WITH(IndexModel::named("concepts").found_at(folder / "model"),
                    ContainsSubstring("the model concepts"));
  CHECK_THROWS_WITH(IndexModel::named("concept"), ContainsSubstring("clip or concepts"));

  fs::rename(folder / "model", folder / "moved");
  CHECK_THROWS_WITH(recorded.found_at(""), ContainsSubstring("no longer at"));
  const IndexModel moved = recorded.found_at(folder / "moved");
  CHECK(moved.name == fs::canonical(folder / "moved"));

  for (const Path file :
       {"moved/head.safetensors", "moved/visual/model.safetensors", "moved/text/tokenizer.json"}) {
    const std::string original = read_bytes(folder / file);
    std::string retrained = original;
    retrained.back() ^= 1;
    folder.write(file, retrained);
    CHECK_THROWS_WITH(moved.found_at(""), ContainsSubstring("has changed"));
    folder.write(file, original);
    CHECK_NOTHROW(moved.found_at(""));
  }
}
