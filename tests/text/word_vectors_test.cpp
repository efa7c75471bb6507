#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/core/random.hpp>
#include <vtx/text/word_vectors.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

using VectorsByWord = std::map<std::string, std::vector<float>>;

VectorsByWord fasttext_own_vectors(std::string_view kind) {
  return member<VectorsByWord>(read_json(test::fixture("word_vectors/expected.json")), kind);
}

void check_word_vectors(const WordVectors& vectors, const VectorsByWord& expected) {
  CHECK(vectors.words().size() == expected.size());
  for (const auto& [word, values] : expected) {
    CAPTURE(word);
    const auto found = vectors.find(word);
    CHECK_THAT(std::vector(found.begin(), found.end()), Catch::Matchers::Approx(values).margin(1e-6));
  }
}

}  // namespace

TEST_CASE("Every word-vector format gives fastText's own vectors") {
  const VectorsByWord known = fasttext_own_vectors("known");
  for (const std::string name : {"text.vec", "glove.txt", "word2vec.bin", "fasttext.bin"}) {
    CAPTURE(name);
    const Path path = test::fixture("word_vectors/" + name);
    check_word_vectors(read_word_vectors(path), known);

    std::vector<std::string> wanted{"kafé", "kafé"};
    VectorsByWord expected{{"kafé", known.at("kafé")}};
    for (const auto& unseen : fasttext_own_vectors("unseen")) {
      wanted.push_back(unseen.first);
      if (name == "fasttext.bin") expected.insert(unseen);
    }
    check_word_vectors(read_word_vectors(path, wanted), expected);
  }
}

TEST_CASE("Word vectors are read as other tools write them") {
  const test::TemporaryFolder folder;
  const auto read = [&](std::string_view bytes) { return read_word_vectors(folder.write("vectors", bytes)); };
  check_word_vectors(read("\xEF\xBB\xBF"
                          "2 2\r\n7 1 2 \r\n\r\nb\t3e0\t-4\r\n"),
                     {{"7", {1, 2}}, {"b", {3, -4}}});
  check_word_vectors(read("a 1 2\n. . . 3 4"), {{"a", {1, 2}}, {". . .", {3, 4}}});
  check_word_vectors(read({"2 1\na \0\0\x80?\nb \0\0\0@\n", 18}), {{"a", {1}}, {"b", {2}}});
}

TEST_CASE("Damaged word vectors are refused with their cause") {
  const test::TemporaryFolder folder;
  const auto read = [&](std::string_view bytes) { return read_word_vectors(folder.write("vectors", bytes)); };
  CHECK_THROWS_WITH(read("3 2\na 1 2\nb 3 4\n"), ContainsSubstring("announces 3 words, but 2"));
  CHECK_THROWS_WITH(read("a 1 2\nb 3\n"), ContainsSubstring("line 2 should have a word and 2 numbers"));
  CHECK_THROWS_WITH(read("a 1 nan\n"), ContainsSubstring("not finite"));
  CHECK_THROWS_WITH(read("1 999999999\n"), ContainsSubstring("1 to 16384"));
  CHECK_THROWS_WITH(read("\x1F\x8B\x08"), ContainsSubstring("unpack it first"));
  CHECK_THROWS_WITH(read("a 1 2\rb 3 4\r"), ContainsSubstring("lone CR"));
  CHECK_THROWS_WITH(read(""), ContainsSubstring("line 1 is neither"));
  CHECK_THROWS_WITH(WordVectors({"a"}, {{1.F}, {2.F}}), ContainsSubstring("as many vectors"));

  Random random{1};
  for (const std::string name : {"word2vec.bin", "fasttext.bin"}) {
    const std::string whole = read_bytes(test::fixture("word_vectors/" + name));
    for (int trial = 0; trial < 100; ++trial) {
      CHECK_THROWS_AS(read(whole.substr(0, random.below(whole.size() * 3 / 4))), Error);
    }
  }
}
