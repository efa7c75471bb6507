// The Indonesian description-corpus study: sentence length and vocabulary through translation and editing.
//
//     ./run corpus_length --data DIR
#include <vtx/analysis/corpus_statistics.hpp>
#include <vtx/report/corpus_study.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  CorpusStudy study("corpus_length", "Length and vocabulary");
  return study.run(argc, argv, [&] {
    study.columns = {{"Captions", "captions", 0},
                     {"Vocabulary", "vocabulary", 0},
                     {"Mean length", "mean_length"},
                     {"Deviation", "length_deviation"},
                     {"Length change, %", "length_change_percent", 1}};
    std::optional<double> previous_length;
    for (const auto& [name, file] : {std::pair{"Source", study.files.source},
                                     {"Machine translation", study.files.machine},
                                     {"Post-edit", study.files.edited},
                                     {"Direct", study.files.direct}}) {
      if (file.empty()) continue;
      const CorpusStatistics statistics = corpus_statistics(study.captions(file));
      const double length = statistics.summary.mean_length;
      JsonObject row = to_json(statistics.summary).as_object();
      row["length_change_percent"] = percent_change(previous_length.value_or(length), length);
      study.add_row(name, row);
      previous_length = length;
    }
    study.add_note("Lengths are in words, without punctuation. Each change is from the row above.");
  });
}
