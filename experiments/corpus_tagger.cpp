// The Indonesian description-corpus study: accuracy of the tagger behind the part-of-speech table.
//
//     ./run corpus_tagger --data DIR
#include <vtx/report/corpus_study.hpp>
#include <vtx/text/tagger.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  CorpusStudy study("corpus_tagger", "Tagging accuracy");
  return study.run(argc, argv, [&] {
    study.columns = {{"Training sentences", "training_sentences", 0},
                     {"Test sentences", "test_sentences", 0},
                     {"Accuracy, %", "accuracy"}};
    for (const auto& [name, clitics] : {std::pair{"Written tokens, as in captions", Clitics::attached},
                                        {"The treebank's words", Clitics::split}}) {
      const auto training = read_conllu(study.input(study.files.treebank), clitics);
      const auto test = read_conllu(study.input(study.files.treebank_test), clitics);
      const Tagger tagger = Tagger::train(training, {.seed = study.seed});
      study.add_row(name, JsonObject{{"training_sentences", training.size()},
                                     {"test_sentences", test.size()},
                                     {"accuracy", 100 * tagger.accuracy(test)}});
    }
    study.add_note("Universal part-of-speech tags, given the treebank's own tokenisation.");
  });
}
