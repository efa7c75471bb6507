#pragma once

#include <cstddef>
#include <cstdint>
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

inline std::vector<Clip> clips_of(std::span<const Sample> samples) {
  std::vector<Clip> clips;
  for (const Sample& sample : samples) clips.push_back(sample.clip);
  return clips;
}

/// Clip by clip.
inline std::vector<std::string> captions_of(std::span<const Sample> samples) {
  std::vector<std::string> captions;
  for (const Sample& sample : samples)
    captions.insert(captions.end(), sample.captions.begin(), sample.captions.end());
  return captions;
}

/// The index of each caption's clip, in the order of `captions_of`.
inline std::vector<std::int64_t> caption_owners(std::span<const Sample> samples) {
  std::vector<std::int64_t> owners;
  for (std::int64_t clip = 0; clip < std::ssize(samples); ++clip)
    owners.insert(owners.end(), samples[clip].captions.size(), clip);
  return owners;
}

}  // namespace vtx
