#include "support/files.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/files.hpp>
#include <vtx/io/hash.hpp>

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Text loses its byte-order mark, and other encodings are refused by line") {
  const test::TemporaryFolder folder;
  CHECK(read_text(folder.write("marked.txt", "\xEF\xBB\xBFkafé")) == "kafé");
  CHECK_THROWS_WITH(read_text(folder.write("latin.txt", "a\nkaf\xE9 x")),
                    ContainsSubstring("latin.txt:2: not UTF-8"));
  CHECK_THROWS_WITH(read_text(folder.write("wide.txt", {"a\0b\0", 4})), ContainsSubstring("not UTF-8"));
  CHECK_THROWS_WITH(read_text(folder / "absent.txt"), ContainsSubstring("absent.txt: No such file"));
}

TEST_CASE("A failed write leaves nothing behind") {
  const test::TemporaryFolder folder;
  folder.write("taken/inner", "kept");
  CHECK_THROWS_WITH(write_atomically(folder / "taken", "new"), ContainsSubstring("cannot write"));
  CHECK(MappedFile(folder / "taken/inner").bytes() == "kept");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("A file replaced under the same name, size and time has another identity") {
  const test::TemporaryFolder folder;
  const Path path = folder.write("clip", "one");
  const auto time = std::filesystem::last_write_time(path);
  const std::string before = file_identity(path);
  CHECK(file_identity(path) == before);
  std::filesystem::last_write_time(folder.write("clip", "two"), time);
  CHECK(file_identity(path) != before);
}

TEST_CASE("Hashes match their published values") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(git_blob_name("") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
  CHECK(fingerprint("") == "99aa06d3014798d86001c324468d497f");
}
