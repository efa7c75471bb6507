#include <catch2/catch_test_macros.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/keywords.hpp>
#include <vtx/text/vocabulary.hpp>

using namespace vtx;

TEST_CASE("A vocabulary numbers frequent words first, and leaves out what it does not know") {
  const std::vector<std::string> captions{"Kucing (hitam) tidur.", "anjing tidur", "Laki-laki, tidur",
                                          "kucing"};
  CHECK(words_by_frequency(captions) == Words{"tidur", "kucing", "anjing", "hitam", "laki-laki"});
  const Vocabulary vocabulary(words_by_frequency(captions, 2));
  using Ids = std::vector<std::int64_t>;
  CHECK(vocabulary.encode("KUCING hitam tidur!", 20) == Ids{3, Vocabulary::unknown, 2, Vocabulary::end});
  CHECK(vocabulary.encode("kucing tidur", 1) == Ids{3, Vocabulary::end});
  CHECK(vocabulary.encode("...", 20) == Ids{Vocabulary::end});
  CHECK(vocabulary.decode(Ids{3, Vocabulary::unknown, 2, Vocabulary::end, 3}) == "kucing tidur");
  CHECK_THROWS_AS(Vocabulary(words_by_frequency(captions, 9)), Error);
  CHECK_THROWS_AS(Vocabulary(Words{"a", "a"}), Error);
}

TEST_CASE("Keywords are frequent content words, ties in alphabetical order") {
  const std::vector<std::string> captions{"seorang pria sedang memasak", "seorang pria di dapur", "the man"};
  CHECK(frequent_keywords(captions, "id", 3) == Words{"pria", "dapur", "man"});
  CHECK(frequent_keywords(captions, "jv", 2) == Words{"pria", "seorang"});
  CHECK(frequent_keywords(std::span(captions).last(1), "en", 300) == Words{"man"});
}
