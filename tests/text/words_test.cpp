#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/text/words.hpp>

using namespace vtx;

TEST_CASE("PTB words are those of pycocoevalcap") {
  const auto check = [](std::string_view text, std::string_view expected) {
    CHECK(ptb_words(text) == whitespace_words(expected));
  };
  check("Seorang laki-laki, anak-anaknya ke-2 dan laki - laki dll.",
        "seorang laki-laki anak-anaknya ke-2 dan laki laki dll");
  check("He can't; she WON’T, it's gonna and cannot!", "he ca n't she wo n't it 's gon na and can not");
  check("jum'at ma'af o'clock dogs' 'n' '90s", "jum at ma'af o'clock dogs 'n' '90s");
  check("dog.a and/or 5kg 1,000.50 10:30 -5 3.5mm", "dog.a and/or 5kg 1,000.50 10:30 -5 3.5 mm");
  check("Mr. B. Lee of the U.S. is no. 5, no. in Jan.", "mr. b. lee of the u.s. is no. 5 no in jan.");
  check("plan B. The end", "plan b the end");
  check("AT&T at&t <unk> 5% ?! http://a.com/b?c=d.", "at&t at & t <unk> 5 % ?! http://a.com/b?c=d");
  check("£5 €5 ½ 😀 CAFÉ “a” — b… \"c\" -- dog...", "# 5 $ 5 1/2 café a b c dog");
  check("(a) [b] {c} :)", "-lrb- a -rrb- -lsb- b -rsb- -lcb- c -rcb- :-rrb-");
  check("&quot;A&quot; &amp; McDonald&#39;s", "a & mcdonald &#39; s");
  check(" . ", "");
  CHECK(ptb_words("1 1/2 cups") == Words{"1\u00A01/2", "cups"});
}

TEST_CASE("PTB words treat line breaks as spaces, and a closing initial keeps its period") {
  CHECK(ptb_words("a\rb\nc\vd\fe\u2028plan B.") == Words{"a", "b", "c", "d", "e", "plan", "b."});
}

TEST_CASE("Whitespace words change nothing, and splitters are found by name") {
  CHECK(word_splitter("whitespace")(" Laki-laki,\t(it's).  ") == Words{"Laki-laki,", "(it's)."});
  CHECK(word_splitter("ptb")("A dog.") == Words{"a", "dog"});
  CHECK_THROWS_WITH(word_splitter("moses"), Catch::Matchers::ContainsSubstring("ptb or whitespace"));
}
