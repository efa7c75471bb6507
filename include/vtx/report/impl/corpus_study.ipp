#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include <vtx/core/launch.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/report/corpus_study.hpp>

namespace vtx {

VTX_INLINE CorpusStudy::CorpusStudy(std::string experiment, std::string title)
    : command_line(std::format("./run {} --data DIR", experiment), title + "."),
      experiment_(std::move(experiment)),
      title_(std::move(title)),
      threads_(thread_count()) {
  command_line.required("data", data_, "The folder of the files below")
      .option("source", files.source, "Captions in the source language")
      .option("machine", files.machine, "Their machine translations")
      .option("edited", files.edited, "The post-edits of those")
      .option("direct", files.direct, "Directly written captions; without them one post-edit is held out")
      .option("treebank", files.treebank, "CoNLL-U to train the tagger on")
      .option("treebank-test", files.treebank_test, "CoNLL-U to test it on")
      .option("out", out_, std::format("Folder for results.json (default: runs/{})", experiment_))
      .option("limit", limit_, "Use only this many pictures or clips")
      .option("seed", seed, "Seed of the held-out captions and the tagger")
      .option("threads", threads_, "Threads to use")
      .flag("json", json_, "Print JSON")
      .config_file();
}

VTX_INLINE int CorpusStudy::run(int argc, const char* const* argv, const std::function<void()>& fill) {
  if (launch().rank > 0) return 0;  // a study has nothing to share
  return run_main(argc, argv, [&](Arguments arguments) {
    command_line.parse(arguments);
    if (limit_ == 0U) throw UsageError("--limit must be at least 1");
    set_thread_count(threads_);
    fill();
    publish_results(claim_output_folder(out_, experiment_), table(), rows_,
                    {{"experiment", experiment_},
                     {"arguments", JsonArray(arguments.begin(), arguments.end())},
                     {"seed", seed},
                     {"sha256", checksums_}},
                    json_);
  });
}

VTX_INLINE Path CorpusStudy::input(const Path& file) {
  checksums_[file.string()] = sha256(read_bytes(data_ / file));
  return data_ / file;
}

VTX_INLINE std::vector<Caption> CorpusStudy::captions(const Path& file) {
  std::vector<Caption> kept;
  std::set<std::string> ids;
  for (Caption& caption : read_captions(input(file), {.keep_empty = true})) {
    if (!limit_ || ids.size() < *limit_) ids.insert(caption.id);
    if (ids.contains(caption.id)) kept.push_back(std::move(caption));
  }
  return kept;
}

VTX_INLINE std::vector<DescribedItem> CorpusStudy::items() {
  if (files.direct.empty()) {
    add_note(
        "There are no directly written captions: one edited caption of each item is held out in their "
        "place.");
    return hold_out_one(captions(files.edited), seed);
  }
  std::vector<DescribedItem> paired =
      pair_with_direct(captions(files.edited), read_captions(input(files.direct)));
  add_note(std::format("{} items have a direct caption in {}.", paired.size(), files.direct.string()));
  return paired;
}

VTX_INLINE void CorpusStudy::add_row(std::string name, const Json& values) {
  rows_.push_back({std::move(name), std::nullopt, values.as_object()});
}

VTX_INLINE void CorpusStudy::add_note(std::string text) {
  if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
}

VTX_INLINE Table CorpusStudy::table() const {
  Table table{title_, {""}, {}, notes_};
  for (const StudyColumn& column : columns) table.columns.push_back(column.heading);
  for (const RowResult& row : rows_) {
    auto& cells = table.rows.emplace_back(1, row.name);
    for (const StudyColumn& column : columns) {
      const Json& value = row.metrics.at(column.key);
      cells.push_back(value.is_string() ? std::string(value.get_string())
                                        : std::format("{:.{}f}", column.scale * value.to_number<double>(),
                                                      column.decimals));
    }
  }
  return table;
}

}  // namespace vtx
