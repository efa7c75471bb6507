#include "corpus.hpp"

#include <array>
#include <iostream>

#include <vtx/analysis/parts_of_speech.hpp>
#include <vtx/core/progress.hpp>

#include "commands.hpp"

namespace vtx::commands {
namespace {

void corpus_tagger(Arguments arguments) {
  Path treebank, out, test;
  TaggerOptions options;
  CommandLine line("vtx corpus tagger TREEBANK --out FILE",
                   "Trains a part-of-speech tagger on a CoNLL-U file.");
  line.positional("TREEBANK", treebank)
      .required("out", out, "Where to save the tagger")
      .option("test", test, "A CoNLL-U file on which to measure accuracy")
      .option("epochs", options.epochs, "Passes over the treebank")
      .option("seed", options.seed, "Seed of the sentences' order");
  line.parse(arguments);
  const Tagger tagger = Tagger::train(read_conllu(treebank, Clitics::attached), options);
  write_keeping_earlier(out, [&] { tagger.save(out); });
  if (!test.empty()) {
    std::cout << std::format("Accuracy: {:.2f}%\n",
                             100 * tagger.accuracy(read_conllu(test, Clitics::attached)));
  }
}

void corpus_tag(Arguments arguments) {
  Path file, tagger;
  CaptionOptions options;
  CommandLine line("vtx corpus tag FILE --tagger FILE",
                   "Prints captions with their parts of speech, as CoNLL-U.");
  line.positional("FILE", file)
      .required("tagger", tagger, "What `vtx corpus tagger` saved")
      .option("language", options.language, "The rows to read, if the file has several languages");
  line.parse(arguments);
  std::cout << format_conllu(tag_captions(read_captions(file, options), Tagger::load(tagger)));
}

}  // namespace

void write_keeping_earlier(const Path& path, const std::function<void()>& write) {
  if (!is_regular_file(path)) return write();
  const std::string earlier = read_bytes(path);
  Path copy = path;
  for (int number = 1; exists(copy); ++number) {
    copy.replace_filename(
        std::format("{}.earlier-{}{}", path.stem().string(), number, path.extension().string()));
  }
  write_atomically(copy, earlier);
  write();
  if (read_bytes(path) == earlier) {
    remove(copy);
  } else {
    note("What {} held before is now in {}", path.string(), copy.string());
  }
}

void corpus(Arguments arguments) {
  const std::array<Command, 7> all{{
      {"stats", "Counts a caption file's words and lengths, and draws them", corpus_stats},
      {"compare", "Sets two caption files side by side", corpus_compare},
      {"translate", "Translates a caption file line for line", corpus_translate},
      {"export", "Writes translations to a spreadsheet for post-editing", corpus_export},
      {"import", "Reads the edited spreadsheet back", corpus_import},
      {"tagger", "Trains a part-of-speech tagger", corpus_tagger},
      {"tag", "Tags captions with their parts of speech", corpus_tag},
  }};
  run_command("vtx corpus", all, arguments);
}

}  // namespace vtx::commands
