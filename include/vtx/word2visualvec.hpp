#pragma once

#include <string>
#include <utility>

// All that a Word2VisualVec experiment composes, for retrieval and for captioning.
#include <vtx/data/toy_dataset.hpp>
#include <vtx/experiment/lstm_caption_row.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/experiment/training_sets.hpp>
#include <vtx/experiment/w2vv_row.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/uniform.hpp>

namespace vtx {

/// What Word2VisualVec's retrieval recipes have in common. One that derives from it adds a `Model`.
struct W2vvDefaults {
  using Loss = SquaredError;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
};

/// A table with TRECVID's measure first.
inline TableOptions w2vv_table(std::string title, Path (*default_data)(const Path&) = nullptr) {
  return {.title = std::move(title),
          .default_data = default_data,
          .columns = {"v2t_mir", "v2t_r1", "t2v_r1", "t2v_r5", "t2v_r10", "t2v_median_rank"}};
}

}  // namespace vtx
