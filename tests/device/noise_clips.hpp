#pragma once

#include <algorithm>
#include <format>
#include <string>
#include <vector>

#include <vtx/media/stored_frames.hpp>
#include <vtx/samplers/one_per_second.hpp>

#include "support/retrieval.hpp"

namespace vtx::test {

/// Writes a dataset that needs no FFmpeg: 12 training, 4 validation and 4 test clips of one to three stored
/// frames for the tower `visual`, each with two captions.
inline void write_noise_clips(const TemporaryFolder& folder, const std::string& visual) {
  const std::vector<std::string> words{"anak", "kucing", "bermain", "bola", "makan", "di", "rumah"};
  const Resize resize = load_visual_tower(tiny_tower(visual), {})->preprocessing.resize;
  Random random{0};
  std::string captions = "video,split,caption\n";
  for (int clip = 0; clip < 20; ++clip) {
    Frames frames{resize.size, std::vector<double>(1 + clip % 3)};
    frames.pixels.resize(3UZ * frames.count() * resize.size * resize.size);
    std::ranges::generate(frames.pixels, [&] { return 8UL * clip + random.below(90); });
    write_stored_frames(folder / std::format("clip{}.frames", clip),
                        {frames, describe_framing(frame_sampling<OnePerSecond<12>>().name, resize)});
    for (const int length : {2, 3 + clip % 4}) {
      captions += std::format("clip{},{},", clip, clip < 12 ? "train" : clip < 16 ? "val" : "test");
      for (int word = 0; word < length; ++word) captions += words[random.below(words.size())] + " ";
      captions += "\n";
    }
  }
  folder.write("captions.id.csv", captions);
}

}  // namespace vtx::test
