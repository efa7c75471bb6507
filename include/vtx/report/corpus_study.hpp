#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <vtx/analysis/semantic_distance.hpp>
#include <vtx/core/command_line.hpp>
#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/report/results.hpp>

namespace vtx {

/// Relative to the data folder.
struct StudyFiles {
  Path source = "Flickr8k.token.txt";
  Path machine = "Flickr8k.token.indo.ori.txt";
  Path edited = "Flickr8k.token.indo.txt";
  Path direct = {};
  Path treebank = "id_gsd-ud-dev.conllu";
  Path treebank_test = "id_gsd-ud-test.conllu";
};

/// Shows the value that each row has under `key`: text as it is, a number times `scale`.
struct StudyColumn {
  std::string heading, key;
  int decimals = 2;
  double scale = 1;
};

/// The command line, data and output of one table of the description-corpus study.
///
///     CorpusStudy study("corpus_words", "Words");
///     return study.run(argc, argv, [&] {
///       study.columns = {{"Captions", "captions", 0}};
///       study.add_row("Edited", JsonObject{{"captions", study.captions(study.files.edited).size()}});
///     });
class CorpusStudy {
 public:
  CorpusStudy(std::string experiment, std::string title);

  CommandLine command_line;  ///< A table may add options before `run`.
  StudyFiles files;
  std::uint64_t seed = 0;
  std::vector<StudyColumn> columns;

  /// The body of `main`: parses, calls `fill`, and publishes the rows that it added.
  int run(int argc, const char* const* argv, const std::function<void()>& fill);

  /// Where `file` is. The results record its checksum.
  Path input(const Path& file);

  /// Those of the file's first `--limit` items.
  std::vector<Caption> captions(const Path& file);

  /// The post-edits with the direct captions or, without any, with one post-edit held out. A note says which.
  std::vector<DescribedItem> items();

  void add_row(std::string name, const Json& values);
  void add_note(std::string text);

 private:
  Table table() const;

  std::string experiment_, title_;
  Path data_;
  std::optional<Path> out_;
  std::optional<std::size_t> limit_;
  int threads_;
  bool json_ = false;
  JsonObject checksums_;
  std::vector<RowResult> rows_;
  std::vector<std::string> notes_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/corpus_study.ipp>
#endif
