#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <vtx/media/clip.hpp>

namespace vtx {

struct Sample {
  std::string id;  ///< the video's id, followed for a part of it by the range in seconds: "talk@1.5-4"
  Clip clip;
  std::vector<std::string> captions;
};

inline std::size_t count_captions(std::span<const Sample> samples) {
  std::size_t count = 0;
  for (const Sample& sample : samples) count += sample.captions.size();
  return count;
}

}  // namespace vtx
