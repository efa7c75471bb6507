// The Indonesian description-corpus study: how often the direct caption lies further from an item's
// translations than they lie from each other.
//
//     ./run corpus_outside --data DIR [--vectors word2vec.bin --vectors fasttext.bin]
//
// The study does not say which direct distance it compares with the threshold. The maximum fits its table.
#include <vtx/experiment/distance_study.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  DistanceStudy study("corpus_outside", "Items outside the threshold, in per cent");
  return study.run(argc, argv, [&] {
    study.columns = {{"By max", "outside_by_max", 1},
                     {"Chance for max", "outside_by_chance", 1},
                     {"By mean", "outside_by_mean", 1},
                     {"By min", "outside_by_min", 1}};
    study.measure<MinOfWords, MaxOfWords, SumOfWords, MeanOfWords>(
        [&](const auto& measured) { study.add_row(measured.name, to_json(measured.distances.summary)); });
    study.add_note("An item's threshold is the greatest distance between two of its translations.");
    study.add_note(
        "Published, for directly written captions and five translations: 42 to 48, where chance is 33.");
  });
}
