// The Indonesian description-corpus study: the items whose direct caption is nearest to and furthest from
// their translations.
//
//     ./run corpus_examples --data DIR [--vectors fasttext.bin]
#include <algorithm>

#include <vtx/experiment/distance_study.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  DistanceStudy study("corpus_examples",
                      "Nearest and furthest items, by mean distance from the direct caption");
  std::size_t examples = 3;
  study.command_line.option("examples", examples, "Items to show from each end");
  return study.run(argc, argv, [&] {
    study.columns = {
        {"Item", "id"}, {"Distance", "distance", 3}, {"Direct", "direct"}, {"Translation", "translation"}};
    study.measure<MeanOfWords>([&](const auto& measured) {
      std::vector<ItemDistances> ranked = measured.distances.items;
      std::ranges::stable_sort(ranked, {}, [](const ItemDistances& item) { return item.direct.mean; });
      for (const bool nearest : {true, false}) {
        for (std::size_t rank = 0; rank < std::min(examples, ranked.size()); ++rank) {
          const ItemDistances& found = ranked[nearest ? rank : ranked.size() - 1 - rank];
          const DescribedItem& item = measured.items[found.item];
          study.add_row(
              std::format("{}: {} {}", measured.name, nearest ? "nearest" : "furthest", rank + 1),
              JsonObject{{"id", item.id},
                         {"distance", found.direct.mean},
                         {"direct", item.direct},
                         {"translation", item.translations[nearest ? found.nearest : found.furthest]}});
        }
      }
    });
    study.add_note("The translation shown is the item's nearest or furthest one.");
  });
}
