#pragma once

#include <utility>

#include <vtx/encoders/towers.hpp>

namespace vtx {

/// A tower that runs as with `--fast`, whatever the command line says: `Towers<Fast<ViTB16>,
/// MultilingualBert>`. It has no effect while the tower is being trained.
template <class T>
  requires VisualTowerPolicy<T> || TextTowerPolicy<T>
struct Fast : T {
  static constexpr bool fast = true;
  static auto load(TowerSource source, Runtime runtime) { return T::load(std::move(source), runtime.fast()); }
};

/// For a row that opens a checkpoint in the place of `T`'s own, or without `T::load`.
template <class T>
Runtime runtime_for(Runtime runtime) {
  return requires { T::fast; } ? runtime.fast() : runtime;
}

static_assert(VisualTowerPolicy<Fast<ViTB16>> && TextTowerPolicy<Fast<MultilingualBert>>);

}  // namespace vtx
