#pragma once

#include <memory>
#include <string>
#include <vector>

#include <vtx/models/aligned_retriever.hpp>
#include <vtx/samplers/frame_rules.hpp>

#include "support/retrieval.hpp"

namespace vtx::test {

/// Two tiny towers a side under random maps, with a bag of tokens and, unless `beta` is 0, a hub term.
inline std::shared_ptr<AlignedRetriever> random_aligned_model(double beta = 12) {
  const auto names = [](const char* first, const char* second) {
    return std::format("{},{}", (fixture("towers") / first).string(), (fixture("towers") / second).string());
  };
  const auto model = std::make_shared<AlignedRetriever>(
      FusedVisual(std::vector<NamedTower<VisualTower>>(2), names("dinov2", "vit"),
                  parse_frame_sampling("one-per-second:4"), {}),
      FusedText(std::vector<NamedTower<TextTower>>(2), names("xlm-roberta", "distilbert"), {}));
  constexpr std::int64_t tokens = 100, width = 6;
  model->bag = {at::arange(tokens) * 3, random_normal({tokens}, Random{0}).abs()};
  const auto map = [](std::int64_t in, Random random) {
    return AffineMap{random_normal({in, width}, random), 0.1 * random_normal({width}, random.fork("bias"))};
  };
  for (const auto& [name, weight] : {std::pair{"first", 0.7}, {"second", 0.3}}) {
    model->evidence.push_back(
        {name, weight, map(model->text.width() + tokens, Random{1}.fork(name)),
         map(model->visual.width() + std::ssize(model->class_labels()), Random{2}.fork(name))});
  }
  model->beta = beta;
  const std::vector<std::string> bank{"layar merah", "seekor kucing", "dua anak berlari"};
  if (beta > 0) model->bank = model->query_vectors(model->text_features(bank, TensorCache::none()));
  return model;
}

}  // namespace vtx::test
