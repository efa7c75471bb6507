#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/imported_tower.hpp>
#include <vtx/encoders/text_tower.hpp>
#include <vtx/encoders/visual_tower.hpp>

namespace vtx {

/// Any supported checkpoint, by the model type in its config.json. Errors name the checkpoint and the cause.
std::shared_ptr<VisualTower> load_visual_tower(TowerSource source, Runtime runtime);
std::shared_ptr<TextTower> load_text_tower(TowerSource source, Runtime runtime);

/// A tower that a program defines, and that draws its first weights from a stream. A saved model records its
/// `kind` and its weights, and nothing else.
template <class T, class Base>
concept OwnTowerPolicy = std::derived_from<T, Base> && std::constructible_from<T, Random> && requires {
  { T::kind } -> std::convertible_to<std::string_view>;
};

/// An OwnTowerPolicy as a value.
template <class Base>
struct OwnTower {
  std::string_view kind;
  std::shared_ptr<Base> (*make)(Random, Runtime);

  template <OwnTowerPolicy<Base> T>
  static OwnTower of() {
    return {T::kind, [](Random random, Runtime runtime) -> std::shared_ptr<Base> {
              auto tower = std::make_shared<T>(random);
              for (at::Tensor& parameter : tower->parameters()) parameter.requires_grad_(false);
              tower->origin = {{"kind", T::kind}};
              tower->run_on(runtime);
              return tower;
            }};
  }
};

/// Opens what Tower::save_to wrote, where `model` holds its description under `role`. A tower that ran in
/// int8 or merged tokens does so again, whatever `runtime` says, but for int8 on a GPU.
template <class Base>
std::shared_ptr<Base> open_saved_tower(const Json& model, const Path& folder, const std::string& role,
                                       Runtime runtime, std::shared_ptr<Base> (*load)(TowerSource, Runtime),
                                       const std::vector<OwnTower<Base>>& own = {}) {
  const auto description = member<Json>(model, role);
  if constexpr (std::same_as<Base, VisualTower>) {
    if (find_member(description, "imported") != nullptr)
      return std::make_shared<ImportedTower>(member<std::string>(description, "imported"), runtime);
  }
  if (member_or(description, "int8", false) && runtime.device.is_cpu()) runtime.precision = Precision::int8;
  if (member_or(description, "merges_tokens", false)) runtime.merges_tokens = true;
  std::shared_ptr<Base> tower;
  if (const auto kind = member_or<std::string>(description, "kind", ""); !kind.empty()) {
    const auto found = std::ranges::find(own, kind, &OwnTower<Base>::kind);
    if (found == own.end()) {
      throw Error("its {} tower '{}' is not the library's; load it from the program that defines it", role,
                  kind);
    }
    tower = found->make(Random{0}, runtime);
  } else {
    const Repository files(member_or(description, "hub", std::filesystem::absolute(folder / role).string()));
    const bool pretrained = member_or(description, "pretrained", true);
    tower = load(pretrained ? TowerSource(files) : TowerSource::untrained(files, Random{0}), runtime);
  }
  if (member<bool>(description, "trained")) tower->load_trained_weights(folder / (role + ".safetensors"));
  return tower;
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/load.ipp>
#endif
