#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/toy_dataset.hpp>
#include <vtx/data/toy_scene.hpp>
#include <vtx/data/toy_sounds.hpp>
#include <vtx/media/video_writer.hpp>

namespace vtx {
namespace detail {

/// A language's words, in the order of ToyScene's enumerations.
struct ToyLanguage {
  std::string_view code;
  std::array<std::string_view, 2> article, number, plural_ending, verb_ending,
      to_be;  ///< For one and for three.
  std::array<std::string_view, 5> shapes;
  std::array<std::string_view, 4> colours, backgrounds, motions;
  /// {0} article, {1} number, {2} shape, {3} colour, {4} background, {5} motion, {6} verb ending, {7} to be.
  std::array<std::string_view, 5> sentences;
};

inline constexpr ToyLanguage toy_indonesian{
    .code = "id",
    .article = {"sebuah", "tiga"},
    .number = {"satu", "tiga buah"},
    .plural_ending = {},
    .verb_ending = {},
    .to_be = {},
    .shapes = {"lingkaran", "persegi", "segitiga", "bintang", "bentuk hati"},
    .colours = {"merah", "hijau", "biru", "kuning"},
    .backgrounds = {"hitam", "putih", "bergaris", "kotak-kotak"},
    .motions = {"ke kiri", "ke kanan", "ke atas", "ke bawah"},
    .sentences = {"{0} {2} {3} bergerak di atas latar {4}",
                  "{1} {2} berwarna {3} bergeser {5} pada latar {4}",
                  "ada {1} {2} {3} di depan latar belakang {4}", "pada latar {4} {0} {2} {3} meluncur {5}",
                  "animasi {0} {2} berwarna {3} dengan latar belakang {4}"}};

inline constexpr ToyLanguage toy_english{.code = "en",
                                         .article = {"a", "three"},
                                         .number = {"one", "three"},
                                         .plural_ending = {"", "s"},
                                         .verb_ending = {"s", ""},
                                         .to_be = {"is", "are"},
                                         .shapes = {"circle", "square", "triangle", "star", "heart"},
                                         .colours = {"red", "green", "blue", "yellow"},
                                         .backgrounds = {"black", "white", "striped", "checkered"},
                                         .motions = {"to the left", "to the right", "upwards", "downwards"},
                                         .sentences = {"{0} {3} {2} move{6} over a {4} background",
                                                       "{1} {3} {2} {7} sliding {5} on a {4} background",
                                                       "there {7} {1} {3} {2} in front of a {4} backdrop",
                                                       "on a {4} background {0} {3} {2} glide{6} {5}",
                                                       "an animation of {0} {3} {2} against a {4} backdrop"}};

VTX_INLINE std::string toy_caption(std::string_view sentence, const ToyLanguage& words,
                                   const ToyScene& scene) {
  const int many = scene.trio ? 1 : 0;
  const auto shape =
      std::format("{}{}", words.shapes[std::to_underlying(scene.shape)], words.plural_ending[many]);
  std::string caption =
      std::vformat(sentence, std::make_format_args(words.article[many], words.number[many], shape,
                                                   words.colours[std::to_underlying(scene.colour)],
                                                   words.backgrounds[std::to_underlying(scene.background)],
                                                   words.motions[std::to_underlying(scene.motion)],
                                                   words.verb_ending[many], words.to_be[many]));
  if (scene.sound == nullptr) return caption;
  return words.code == "id" ? std::format("{} diiringi {}", caption, scene.sound->indonesian)
                            : std::format("{} with the sound of {}", caption, scene.sound->english);
}

/// Every combination once, shuffled.
VTX_INLINE std::vector<ToyScene> toy_scenes() {
  Random random = Random{0}.fork("toy dataset");
  std::vector<ToyScene> scenes;
  constexpr int combinations = 5 * 4 * 4 * 2;
  scenes.reserve(combinations);
  for (int number = 0; number < combinations; ++number) {
    scenes.push_back({.shape = static_cast<ToyScene::Shape>(number % 5),
                      .colour = static_cast<ToyScene::Colour>(number / 5 % 4),
                      .background = static_cast<ToyScene::Background>(number / 20 % 4),
                      .trio = number >= 80,
                      .motion = static_cast<ToyScene::Motion>(random.below(4)),
                      .random = random.fork(number)});
  }
  random.shuffle(scenes);
  return scenes;
}

VTX_INLINE std::string toy_clip_id(std::size_t clip) { return std::format("clip{:03}", clip); }

/// The caption and split files' contents, by name.
VTX_INLINE std::map<std::string, std::string> toy_text_files(const std::vector<ToyScene>& scenes) {
  std::map<std::string, std::string> files;
  for (std::size_t clip = 0; clip < scenes.size(); ++clip) {
    files[clip < 105   ? "train_list.txt"
          : clip < 125 ? "val_list.txt"
                       : "test_list.txt"] += toy_clip_id(clip) + '\n';
    for (const ToyLanguage& words : {toy_indonesian, toy_english}) {
      for (const std::string_view sentence : words.sentences) {
        files[std::format("captions.{}.txt", words.code)] +=
            std::format("{} {}\n", toy_clip_id(clip), toy_caption(sentence, words, scenes[clip]));
      }
    }
  }
  return files;
}

VTX_INLINE void write_toy_clip(const Path& path, const ToyScene& scene) {
  constexpr int frame_rate = 8;
  const int frames = 3 * frame_rate + static_cast<int>(scene.random.fork("length").below(frame_rate + 1));
  const ToyPainter painter(scene);
  VideoEncoding encoding{.frame_rate = frame_rate, .options = "preset=ultrafast:crf=20"};
  if (scene.sound != nullptr)
    encoding.sound = play_toy_sound(*scene.sound, frames / encoding.frame_rate, scene.random.fork("sound"));
  write_video(path, frames, [&](int frame) { return painter.frame(frame / (frames - 1.0)); }, encoding);
}

VTX_INLINE Path write_toy_scenes(const Path& folder, const std::vector<ToyScene>& scenes) {
  const bool sounds = scenes.front().sound != nullptr;
  const Path marker = folder / (sounds ? ".vtx-toy-dataset-with-sound" : ".vtx-toy-dataset");
  if (exists(folder) && !is_empty(folder) && !exists(marker)) {
    throw Error("cannot write the toy dataset to {}, which holds other files; choose an empty folder",
                folder.string());
  }
  const FileLock lock(marker);

  // Each file appears whole or not at all, so an interrupted run is completed by the next.
  Progress progress("Drawing the toy dataset", std::ssize(scenes), "clips");
  parallel_for(scenes.size(), [&](std::size_t clip) {
    const Path path = folder / "videos" / (toy_clip_id(clip) + (sounds ? ".mkv" : ".mp4"));
    if (!exists(path)) write_toy_clip(path, scenes[clip]);
    progress.advance();
  });
  for (const auto& [name, text] : toy_text_files(scenes)) {
    if (!exists(folder / name)) write_atomically(folder / name, text);
  }
  return folder;
}

}  // namespace detail

VTX_INLINE Path write_toy_dataset(const Path& folder) {
  return detail::write_toy_scenes(folder, detail::toy_scenes());
}

VTX_INLINE Path write_toy_dataset_with_sound(const Path& folder) {
  std::vector<detail::ToyScene> scenes = detail::toy_scenes();
  for (detail::ToyScene& scene : scenes) {
    scene.sound = &detail::toy_sounds().at(std::to_underlying(scene.background) + (scene.trio ? 4 : 0));
    scene.background = detail::ToyScene::Background::black;
    scene.trio = false;
  }
  return detail::write_toy_scenes(folder, scenes);
}

}  // namespace vtx
