#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/text/punctuation.hpp>
#include <vtx/text/tagger.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Punctuation is split off however it was spaced") {
  const Words expected{"(", "Laki-laki", ")", ",", "jum'at", "1.000,50", "%", "-", "kafé", "."};
  CHECK(words_and_punctuation("(Laki-laki),jum'at 1.000,50%- kafé.") == expected);
  CHECK(words_and_punctuation("( Laki-laki ) , jum'at  1.000,50 % -kafé .") == expected);
  CHECK(words_and_punctuation(" ").empty());
}

TEST_CASE("CoNLL-U gives words or written tokens") {
  const test::TemporaryFolder folder;
  const Path path =
      folder.write("a.conllu",
                   "# text = Bukunya ada\r\n1-2\tBukunya\t_\t_\r\n1\tBuku\t_\tNOUN\r\n2\tnya\t_\tPRON\r\n"
                   "2.1\tx\t_\t_\r\n3\tada\t_\tVERB\r\n\r\n1\t#\t_\tSYM");
  const std::vector<TaggedSentence> words{{{"Buku", "nya", "ada"}, {"NOUN", "PRON", "VERB"}},
                                          {{"#"}, {"SYM"}}};
  CHECK(read_conllu(path) == words);
  CHECK(read_conllu(path, Clitics::attached) ==
        std::vector<TaggedSentence>{{{"Bukunya", "ada"}, {"NOUN", "VERB"}}, words[1]});
  CHECK(read_conllu(folder.write("b.conllu", format_conllu(words))) == words);

  const auto read = [&](std::string_view text) { return read_conllu(folder.write("bad", text)); };
  CHECK_THROWS_WITH(read("1 a _ X"), ContainsSubstring("bad:1: expected CoNLL-U"));
  CHECK_THROWS_WITH(read("1\ta\t_\tX\n3\tb\t_\tX"), ContainsSubstring("bad:2: word 3 follows word 1"));
  CHECK_THROWS_WITH(read("1\ta\t_\t_"), ContainsSubstring("no UPOS tag"));
  CHECK_THROWS_WITH(read("# nothing"), ContainsSubstring("no tagged sentences"));
}

TEST_CASE("The tagger uses affixes and context, and survives saving") {
  std::vector<TaggedSentence> sentences;
  for (const std::string root : {"lihat", "rawat", "lempar", "warnai", "rebus", "lukis"}) {
    sentences.push_back({{"dia", "bisa", "me" + root, "."}, {"PRON", "AUX", "VERB", "PUNCT"}});
    sentences.push_back({{"me" + root, "pe" + root, "."}, {"VERB", "NOUN", "PUNCT"}});
    sentences.push_back({{"pe" + root, "dan", "bisa", "ular"}, {"NOUN", "CCONJ", "NOUN", "NOUN"}});
  }
  const std::vector<TaggedSentence> unseen{
      {{"dia", "bisa", "menyanyi"}, {"PRON", "AUX", "VERB"}},
      {{"penyanyi", "dan", "bisa", "ular"}, {"NOUN", "CCONJ", "NOUN", "X"}}};
  const Tagger tagger = Tagger::train(sentences);
  CHECK(tagger.accuracy(unseen) == 6.0 / 7);
  CHECK(tagger.tag({}).empty());

  const test::TemporaryFolder folder;
  tagger.save(folder / "first.json");
  Tagger::load(folder / "first.json").save(folder / "second.json");
  CHECK(read_text(folder / "first.json") == read_text(folder / "second.json"));
  CHECK(Tagger::load(folder / "second.json").accuracy(unseen) == 6.0 / 7);
  CHECK_THROWS_WITH(Tagger::load(folder.write("new.json", R"({"tagger_format_version": 2})")),
                    ContainsSubstring("its format is 2"));
  CHECK_THROWS_WITH(Tagger::train({}), ContainsSubstring("1 to 256 different tags"));
}
