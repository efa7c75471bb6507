#pragma once

#include <cstdint>
#include <vector>

#include <vtx/core/json.hpp>

namespace vtx {

struct EpochRecord {
  double loss = 0;
  JsonObject validation = {};
  std::int64_t step = 0;  ///< updates done by its end
};

struct UpdateRecord {
  double loss = 0, gradient_norm = 0;
  double schedule = 0;  ///< the factor on the learning rates
  double time_s = 0;    ///< since 1970
};

struct TrainState {
  int epoch = 0;
  std::int64_t batch = 0;  ///< batches done in this epoch
  std::int64_t step = 0;   ///< updates done in all
  double loss_sum = 0;     ///< over this epoch's batches
  std::vector<EpochRecord> history = {};
  int best_epoch = -1;
  std::vector<UpdateRecord> updates = {};  ///< [step]
};

}  // namespace vtx
