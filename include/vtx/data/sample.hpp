#pragma once

#include <string>
#include <vector>

#include <vtx/media/clip.hpp>

namespace vtx {

struct Sample {
  std::string id;  ///< the video's id, followed for a part of it by the range in seconds: "talk@1.5-4"
  Clip clip;
  std::vector<std::string> captions;
};

}  // namespace vtx
