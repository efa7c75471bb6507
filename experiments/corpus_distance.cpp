// The Indonesian description-corpus study: semantic distance among an item's translated captions, and from
// its direct caption to them, under each pooling of word vectors.
//
//     ./run corpus_distance --data DIR [--vectors word2vec.bin --vectors fasttext.bin]
#include <vtx/experiment/distance_study.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  DistanceStudy study("corpus_distance", "Semantic distance (1 - cosine), averaged over items");
  return study.run(argc, argv, [&] {
    study.columns = {{"Among: min", "among_min", 3},   {"mean", "among_mean", 3},  {"max", "among_max", 3},
                     {"Direct: min", "direct_min", 3}, {"mean", "direct_mean", 3}, {"max", "direct_max", 3}};
    study.measure<MinOfWords, MaxOfWords, SumOfWords, MeanOfWords>(
        [&](const auto& measured) { study.add_row(measured.name, to_json(measured.distances.summary)); });
    study.add_note(
        "Among: pairs of an item's translations. Direct: its direct caption and each translation.");
  });
}
