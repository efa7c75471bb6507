#pragma once

#include <memory>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/encoders/load.hpp>

#include "support/files.hpp"

namespace vtx::test {

/// The two images of make_towers.py, resized for `tower`: uint8 [2, size, size, 3].
inline at::Tensor gradient_images(const VisualTower& tower) {
  const at::Tensor x = at::arange(320).view({1, -1, 1}), y = at::arange(240).view({-1, 1, 1});
  const int size = tower.preprocessing.resize.size;
  std::vector<at::Tensor> images;
  for (const int step : {2, 5}) {
    Image image = Image::black(320, 240);
    at::from_blob(image.pixels.data(), {240, 320, 3}, at::kByte)
        .copy_((x + step * y + 85 * at::arange(3)) % 256);
    image = resize(image, tower.preprocessing.resize);
    images.push_back(at::from_blob(image.pixels.data(), {size, size, 3}, at::kByte).clone());
  }
  return at::stack(images);
}

/// Loads a copy of `checkpoint` whose config.json has `changes`.
inline std::shared_ptr<VisualTower> load_changed(const Path& checkpoint, const JsonObject& changes) {
  const TemporaryFolder folder;
  std::filesystem::copy(checkpoint, folder.path());
  Json config = read_json(folder / "config.json");
  for (const auto& change : changes) config.as_object()[change.key()] = change.value();
  write_json(folder / "config.json", config);
  return load_visual_tower(Repository(folder.path()), {});
}

}  // namespace vtx::test
