#pragma once

#include <string>

#include <vtx/core/json.hpp>
#include <vtx/metrics/embedding_scores.hpp>

// The part of `vtx score` that needs LibTorch.
namespace vtx::commands {

struct TowerRequest {
  bool with_videos = false;
  std::string visual, text, frames = "one-per-second:12", prompt = ScoringTowers{}.prompt;
  std::string device = "auto", precision = "fp32";
};

struct LoadedTowers {
  ScoringTowers functions;
  JsonObject description, unavailable;
};

LoadedTowers load_towers(const TowerRequest& request);

}  // namespace vtx::commands
