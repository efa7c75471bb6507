#include <iostream>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/report/corpus_report.hpp>

#include "corpus.hpp"

namespace vtx::commands {
namespace {

void describe_corpora(CommandLine& line, Arguments arguments, std::span<const Path> files) {
  CorpusReportOptions options;
  std::vector<std::string> languages;
  std::string tokenizer = "ptb";
  Path out, stop_words;
  int threads = thread_count();
  bool json = false;
  line.option("out", out, "Folder for word clouds, bar charts and a page with sample clips")
      .option("videos", options.videos, "Folder of videos, for frames of the sample clips")
      .option("samples", options.sample_clips, "Sample clips to show")
      .option("seed", options.seed, "Chooses the sample clips")
      .option("top", options.top_words, "Frequent words to list")
      .option("stop-words", stop_words, "File of words to leave out of lists and clouds")
      .option("tokenizer", tokenizer, "ptb (lower case, no punctuation) or whitespace")
      .option("language", languages, "The rows to read, if a file has several languages; once for each file")
      .option("threads", threads, "Threads to use")
      .flag("json", json, "Print JSON");
  line.parse(arguments);
  if (!options.videos.empty() && out.empty())
    throw UsageError("--videos needs --out, the folder for the page");
  set_thread_count(threads);
  const WordSplitter splitter = word_splitter(tokenizer);
  if (!stop_words.empty()) {
    for (const std::string& word : splitter(read_text(stop_words))) options.stop_words.insert(word);
  }

  std::vector<CountedCorpus> corpora;
  languages.resize(files.size(), languages.empty() ? "" : languages.back());
  for (std::size_t at = 0; at < files.size(); ++at) {
    const bool same_names = files.size() > 1 && files.front().filename() == files.back().filename();
    CountedCorpus& corpus = corpora.emplace_back((same_names ? files[at] : files[at].filename()).string());
    if (!languages[at].empty()) corpus.name += std::format(" ({})", languages[at]);
    corpus.captions = read_captions(files[at], {.language = languages[at]});
    corpus.statistics = corpus_statistics(corpus.captions, splitter);
  }
  if (!out.empty()) {
    write_corpus_report(out, corpora, options);
    note("Figures are in {}", (out / "index.html").string());
  }

  if (json) {
    JsonArray all;
    for (const CountedCorpus& corpus : corpora) {
      all.emplace_back(corpus_json(corpus, options)).as_object()["tokenizer"] = tokenizer;
    }
    std::cout << format_json(all.size() == 1 ? all.front() : Json(all)) << '\n';
    return;
  }
  Table summary = corpus_summary_table(corpora);
  summary.notes.push_back(std::format("Lengths are in words of the {} tokeniser.", tokenizer));
  std::cout << format_table(summary) << '\n' << format_table(frequent_words_table(corpora, options));
}

}  // namespace

void corpus_stats(Arguments arguments) {
  std::vector<Path> files(1);
  CommandLine line("vtx corpus stats FILE", "Counts a caption file's words and lengths, and draws them.");
  describe_corpora(line.positional("FILE", files[0]), arguments, files);
}

void corpus_compare(Arguments arguments) {
  std::vector<Path> files(2);
  CommandLine line("vtx corpus compare FIRST SECOND", "Sets two caption files side by side.");
  describe_corpora(line.positional("FIRST", files[0]).positional("SECOND", files[1]), arguments, files);
}

}  // namespace vtx::commands
