#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include <vtx/analysis/semantic_distance.hpp>
#include <vtx/core/config.hpp>
#include <vtx/report/corpus_study.hpp>

namespace vtx {

/// A table of the corpus study that needs word vectors: the files given with `--vectors`, or else a text
/// tower's sentence vector of each word alone.
class DistanceStudy : public CorpusStudy {
 public:
  DistanceStudy(std::string experiment, std::string title);

  struct Measurement {
    std::string name;  ///< The vectors and the pooling.
    const std::vector<DescribedItem>& items;
    SemanticDistances distances;
  };

  /// Calls `report` for each set of vectors under each pooling.
  template <WordPooling... Poolings>
  void measure(const std::function<void(const Measurement&)>& report) {
    measure_with({word_pooler<Poolings>...}, report);
  }

 private:
  void measure_with(std::initializer_list<WordPooler> poolers,
                    const std::function<void(const Measurement&)>& report);

  std::vector<Path> vector_files_;
  std::string tower_, device_ = "auto";
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/distance_study.ipp>
#endif
