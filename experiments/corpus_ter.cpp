// The Indonesian description-corpus study: how much post-editing changed the machine translations.
//
//     ./run corpus_ter --data DIR
#include <vtx/analysis/edit_rate.hpp>
#include <vtx/report/corpus_study.hpp>
#include <vtx/text/punctuation.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  CorpusStudy study("corpus_ter", "TER of machine translations against their post-edits");
  return study.run(argc, argv, [&] {
    study.columns = {{"TER", "ter", 2, 100},
                     {"Edits", "edits", 0},
                     {"Machine tokens", "machine_words", 0},
                     {"Edited tokens", "edited_words", 0},
                     {"Captions changed, %", "changed_percent", 1}};
    const auto machine = study.captions(study.files.machine), edited = study.captions(study.files.edited);
    study.add_row("As written", to_json(edit_rate(machine, edited, whitespace_words)));
    study.add_row("Without punctuation", to_json(edit_rate(machine, edited, ptb_words)));
    study.add_row("Punctuation spacing normalised",
                  to_json(edit_rate(machine, edited, words_and_punctuation)));
    study.add_note("As written, detaching a full stop from its word counts as two edits.");
  });
}
