#pragma once

#include <array>
#include <format>
#include <string>

#include <vtx/encoders/load.hpp>
#include <vtx/media/video_writer.hpp>

#include "support/files.hpp"

namespace vtx::test {

inline Repository tiny_tower(const std::string& name) { return Repository(fixture("towers") / name); }

/// A clip of one colour, a corner of the RGB cube, that brightens a little each second.
inline void write_colour_clip(const Path& path, int colour, int seconds) {
  write_video(path, 2 * seconds,
              [colour](int frame) {
                Image image = Image::black(32, 32);
                for (std::size_t i = 0; i < image.pixels.size(); ++i)
                  image.pixels[i] = 200 * (colour >> (i % 3) & 1) + frame;
                return image;
              },
              {.frame_rate = 2});
}

/// 16 training, 8 validation and 8 test clips: each colour in every split, with two captions that name it.
inline void write_colour_dataset(const TemporaryFolder& folder) {
  constexpr std::array names{"hitam", "merah", "hijau", "kuning", "biru", "ungu", "toska", "putih"};
  constexpr std::array splits{"train", "train", "val", "test"};
  std::string captions = "video,split,caption\n";
  for (int clip = 0; clip < 32; ++clip) {
    write_colour_clip(folder / std::format("clip{}.mp4", clip), clip % 8, 1 + clip % 3);
    captions += std::format("clip{0},{1},{2}\nclip{0},{1},layar {2}\n", clip, splits.at(clip / 8),
                            names.at(clip % 8));
  }
  folder.write("captions.id.csv", captions);
}

}  // namespace vtx::test
