#include <cctype>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/text/unicode.hpp>

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Code points of one to four bytes decode and encode, and other bytes are refused") {
  CHECK(unicode::decode("aé漢🎸") == U"aé漢🎸");
  CHECK(unicode::encode(U"aé漢🎸") == "aé漢🎸");
  for (const char* text : {"a\xE9 ", "a\xC3", "a\xC0\x80", "a\xED\xA0\x80"}) {
    CHECK_THROWS_WITH(unicode::decode(text), ContainsSubstring("not UTF-8 at byte 2"));
  }
}

TEST_CASE("ASCII has the classes that the C library gives it") {
  for (int letter = 0; letter < 128; ++letter) {
    CAPTURE(letter);
    CHECK(unicode::is_letter(letter) == (std::isalpha(letter) != 0));
    CHECK(unicode::is_digit(letter) == (std::isdigit(letter) != 0));
    CHECK(unicode::is_whitespace(letter) == (std::isspace(letter) != 0));
    CHECK((unicode::is_punctuation(letter) || unicode::is_symbol(letter)) == (std::ispunct(letter) != 0));
  }
  CHECK(unicode::is_symbol('$'));
  CHECK(unicode::is_punctuation('%'));
}

#ifdef VTX_WITH_UNICODE

TEST_CASE("Other scripts have their classes, cases and normal forms") {
  CHECK(unicode::is_letter(U'ꦏ'));
  CHECK(unicode::is_digit(U'٣'));
  CHECK((unicode::is_number(U'½') && !unicode::is_digit(U'½')));
  CHECK(unicode::is_mark(U'\u0301'));
  CHECK(unicode::is_punctuation(U'。'));
  CHECK(unicode::lowercase("ÉA Ж İ ΟΣ") == "éa ж i\u0307 οσ");
  CHECK(unicode::nfc("e\u0301 \u1112\u1161\u11AB") == "\u00E9 \uD55C");
  CHECK(unicode::nfd("\u00E9 \uD55C") == "e\u0301 \u1112\u1161\u11AB");
}

TEST_CASE("Trimming and splitting know every kind of whitespace") {
  CHECK(unicode::trim("\u00A0 a é\r\n\u3000") == "a é");
  CHECK(unicode::trim(" \t").empty());
  CHECK(unicode::split_at_whitespace(" a\u00A0\u2003é\u200Bb\tc") ==
        std::vector<std::string_view>{"a", "é\u200Bb", "c"});
  CHECK(unicode::split_at_whitespace("").empty());
}

#else

TEST_CASE("Without the tables, text beyond ASCII names the missing component") {
  CHECK(unicode::lowercase("Ab") == "ab");
  CHECK_THROWS_WITH(unicode::lowercase("É"), ContainsSubstring("VTX_WITH_UNICODE"));
}

#endif
