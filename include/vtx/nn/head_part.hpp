#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string_view>

#include <vtx/core/random.hpp>
#include <vtx/nn/module.hpp>

namespace vtx {

/// All that the trainable parts above the towers are built from.
struct HeadShape {
  std::int64_t width, max_words, max_frames;
  Random random;  ///< for initial weights
  /// The text tower's parameters if it is CLIP's, from which CLIP4Clip starts its transformers. They may
  /// change a part's initial weights, never its structure.
  TensorMap clip_text = {};
};

/// A module of the family `Base`. A saved model records its `kind` and its weights, and nothing else.
template <class T, class Base>
concept HeadPart = std::derived_from<T, Base> && std::constructible_from<T, const HeadShape&> && requires {
  { T::kind } -> std::convertible_to<std::string_view>;
};

/// A HeadPart as a value.
template <class Base>
struct PartFactory {
  std::string_view kind;
  std::shared_ptr<Base> (*make)(const HeadShape&);

  template <HeadPart<Base> T>
  static PartFactory of() {
    return {T::kind,
            [](const HeadShape& shape) -> std::shared_ptr<Base> { return std::make_shared<T>(shape); }};
  }
};

}  // namespace vtx
