#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/random.hpp>
#include <vtx/text/tokenizer.hpp>
#include <vtx/text/unicode.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_UNICODE

namespace {

using TokenIds = std::vector<std::int32_t>;

Tokenizer tiny_tokenizer(const std::string& kind) {
  return Tokenizer::load(Repository(test::fixture("tokenizers") / kind));
}

/// Some of a tiny tokeniser's files, to be changed.
struct TokenizerCopy : test::TemporaryFolder {
  TokenizerCopy(const std::string& kind, const std::vector<std::string>& files) {
    for (const auto& file : files) write(file, read_bytes(test::fixture("tokenizers") / kind / file));
  }
  void set(std::string_view pointer, std::string_view value) const {
    Json definition = read_json(path() / "tokenizer.json");
    definition.set_at_pointer(pointer, parse_json(value, "value"));
    write("tokenizer.json", format_json(definition));
  }
  Tokenizer load() const { return Tokenizer::load(Repository(path())); }
};

void check_reference_ids(const Tokenizer& tokenizer, const std::string& name) {
  const Json cases = read_json(test::fixture("tokenizers") / (name + "_ids.json"));
  for (const Json& expected : cases.as_array()) {
    const auto text = member<std::string>(expected, "text");
    CAPTURE(name, text);
    CHECK(tokenizer.encode(text, 1000) == member<TokenIds>(expected, "ids"));
    CHECK(tokenizer.encode(text, 8) == member<TokenIds>(expected, "first_eight"));
    // Python marks the bytes of a broken character, which vtx drops.
    auto decoded = unicode::decode(member<std::string>(expected, "decoded"));
    if (!decoded.contains(U'\uFFFD'))
      CHECK(tokenizer.decode(member<TokenIds>(expected, "ids")) == unicode::encode(decoded));
  }
}

}  // namespace

TEST_CASE("Each tokeniser gives Transformers' ids, truncation and text") {
  for (const char* kind : {"bpe", "byte_level", "wordpiece", "unigram"})
    check_reference_ids(tiny_tokenizer(kind), kind);
  CHECK_FALSE(tiny_tokenizer("byte_level").unknown_id());
  CHECK(tiny_tokenizer("bpe").encode("", 2).back() + 1UZ == tiny_tokenizer("bpe").size());
  CHECK_FALSE(tiny_tokenizer("bpe").unknown_id());
  CHECK(tiny_tokenizer("wordpiece").unknown_id() == 1);
  CHECK(tiny_tokenizer("unigram").unknown_id() == 3);
}

TEST_CASE("The older files give the same ids, also with a byte-order mark, CRLF and trailing spaces") {
  const auto check = [](const std::string& kind, const std::vector<std::string>& files) {
    const TokenizerCopy copy(kind, files);
    CHECK(copy.load().files() == files);
    check_reference_ids(copy.load(), kind);
    for (const auto& file : files) {
      std::string saved = "\xEF\xBB\xBF";
      for (const char byte : read_bytes(copy / file)) saved += byte == '\n' ? " \r\n" : std::string(1, byte);
      copy.write(file, saved);
    }
    check_reference_ids(copy.load(), kind);
  };
  check("bpe", {"vocab.json", "merges.txt"});
  check("wordpiece", {"vocab.txt", "tokenizer_config.json"});
}

TEST_CASE("WordPiece lower-cases unless tokenizer_config.json says otherwise") {
  check_reference_ids(TokenizerCopy("wordpiece", {"vocab.txt"}).load(), "wordpiece_uncased");
  const TokenizerCopy copy("wordpiece", {"tokenizer.json"});
  check_reference_ids(copy.load(), "wordpiece_uncased");
  copy.write("tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  check_reference_ids(copy.load(), "wordpiece");
}

TEST_CASE("WordPiece splits at the punctuation of Unicode 8, as Hugging Face does") {
  const Tokenizer tokenizer = tiny_tokenizer("wordpiece");
  CHECK(tokenizer.encode("a\u1B5Aa", 8).size() == 5);
  CHECK(tokenizer.encode("a\u166Da", 8).size() == 5);
  CHECK(tokenizer.encode("a\u1B7Da", 8) == TokenIds{2, 1, 3});
}

TEST_CASE("Tokens that a user added are found after normalisation") {
  const TokenizerCopy copy("wordpiece", {"vocab.txt"});
  const auto id = static_cast<std::int32_t>(copy.load().size());
  copy.write("added_tokens.json", std::format(R"({{"angklung": {}}})", id));
  CHECK(copy.load().encode("ANGKLUNG angklung", 8) == TokenIds{2, id, id, 3});
  CHECK(copy.load().decode(TokenIds{2, id, 3}) == "angklung");
}

TEST_CASE("A copy of a tokeniser's files has its identity, until one changes") {
  const Tokenizer original = tiny_tokenizer("wordpiece");
  const TokenizerCopy copy("wordpiece", original.files());
  CHECK(copy.load().identity() == original.identity());
  copy.write("tokenizer_config.json", R"({"do_lower_case": true})");
  CHECK(copy.load().identity() != original.identity());
}

TEST_CASE("An unsupported or damaged tokenizer.json is refused by name") {
  const std::vector<std::array<std::string, 4>> cases{
      {"bpe", "/pre_tokenizer", R"({"type": "ByteLevel"})",
       "pre_tokenizer.type \"ByteLevel\" is not supported"},
      {"bpe", "/pre_tokenizer/pretokenizers/0/pattern/Regex", R"("\\w+")", "is not supported"},
      {"bpe", "/normalizer/normalizers/0/type", R"("NFKC")", "NFKC"},
      {"bpe", "/model/dropout", "0.1", "model.dropout"},
      {"bpe", "/model/merges/0", R"("a zzz")", "zzz'"},
      {"bpe", "/model/merges", "[]", "no list of merges"},
      {"bpe", "/post_processor/sep/1", "400000", "id 400000"},
      {"byte_level", "/pre_tokenizer/add_prefix_space", "true", "add_prefix_space"},
      {"byte_level", "/normalizer", R"({"type": "NFC"})", "NFC"},
      {"wordpiece", "/model/type", R"("WordLevel")", "WordLevel"},
      {"wordpiece", "/model/vocab/a", "4000000000", "past the limits"},
      {"wordpiece", "/normalizer", "null", "normalizer null"},
      {"wordpiece", "/post_processor/single", "[]", "post_processor.single"},
      {"wordpiece", "/added_tokens/0/single_word", "true", "single_word"},
      {"unigram", "/model/byte_fallback", "true", "byte_fallback"},
      {"unigram", "/model/unk_id", "999", "unk_id 999"},
      {"unigram", "/model/vocab/5", "[]", "entry 5"},
      {"unigram", "/pre_tokenizer/pretokenizers/1/prepend_scheme", R"("never")", "prepend_scheme"},
      {"unigram", "/normalizer/precompiled_charsmap", R"("AAAB")", "character map is damaged"},
      {"unigram", "/normalizer/precompiled_charsmap", R"("????")", "not Base64"}};
  for (const auto& [kind, pointer, value, cause] : cases) {
    const TokenizerCopy copy(kind, {"tokenizer.json"});
    copy.set(pointer, value);
    CHECK_THROWS_WITH(copy.load(),
                      ContainsSubstring("cannot use tokenizer.json of") && ContainsSubstring(cause));
  }
}

TEST_CASE("Missing files, other families and wrong arguments are explained") {
  CHECK_THROWS_WITH(TokenizerCopy("bpe", {}).load(), ContainsSubstring("found no tokenizer.json"));
  CHECK_THROWS_WITH(TokenizerCopy("bpe", {"vocab.json"}).load(), ContainsSubstring("merges.txt is missing"));
  const TokenizerCopy copy("wordpiece", {"vocab.txt"});
  copy.write("tokenizer_config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  CHECK_THROWS_WITH(copy.load(), ContainsSubstring("BertJapaneseTokenizer"));
  const Tokenizer tokenizer = tiny_tokenizer("unigram");
  CHECK_THROWS_WITH(tokenizer.encode("a", 1), ContainsSubstring("no room"));
  CHECK_THROWS_WITH(tokenizer.encode("caf\xE9", 8), ContainsSubstring("not UTF-8"));
  CHECK_THROWS_WITH(tokenizer.decode(TokenIds{-1}), ContainsSubstring("id -1"));
}

TEST_CASE("Random text gives valid ids, the same from any thread") {
  const std::u32string letters = U"aaneg  \n'sé\u0301▁<s>[]漢🎸\u200D";
  Random random{7};
  std::vector<std::string> texts(200);
  for (auto& text : texts) {
    for (auto count = random.below(40); count > 0; --count)
      unicode::append(text, letters[random.below(letters.size())]);
  }
  texts.emplace_back(20'000, 'n');
  for (const char* kind : {"bpe", "wordpiece", "unigram"}) {
    const Tokenizer tokenizer = tiny_tokenizer(kind);
    std::vector<TokenIds> ids(texts.size());
    parallel_for(texts.size(), [&](std::size_t index) { ids[index] = tokenizer.encode(texts[index], 32); });
    for (std::size_t index = 0; index < texts.size(); ++index) {
      CHECK(ids[index] == tokenizer.encode(texts[index], 32));
      CHECK(ids[index].size() <= 32);
      CHECK_NOTHROW(unicode::decode(tokenizer.decode(ids[index])));
    }
  }
}

#endif
