#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <vtx/encoders/towers.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/models/saved_retriever.hpp>

namespace vtx {

/// A RetrievalTower as a value.
template <class Base>
struct RowTower {
  static constexpr bool is_visual = std::same_as<Base, VisualTower>;
  static constexpr std::string_view role = is_visual ? "visual" : "text";

  std::string_view name;  ///< its checkpoint, or its kind
  /// Heeds --visual or --text. Seeded weights depend on the run's seed alone, so rows share their features.
  std::shared_ptr<Base> (*open)(const RowContext&);
  bool pretrained = false;
  std::vector<OwnTower<Base>> own = {};  ///< itself, if the library does not know it

  template <RetrievalTower<Base> T>
  static RowTower of() {
    if constexpr (OwnTowerPolicy<T, Base>) {
      return {.name = T::kind, .open = open_own<T>, .own = {OwnTower<Base>::template of<T>()}};
    } else if constexpr (TowerPolicy<T, Base>) {
      return {.name = T::checkpoint, .open = open_pretrained<T>, .pretrained = true};
    } else {
      return {.name = T::Architecture::checkpoint, .open = open_untrained<T>};
    }
  }

 private:
  using Any = std::conditional_t<is_visual, AnyVisual, AnyText>;
  static const std::string& chosen(const RowContext& context) {
    return is_visual ? context.visual : context.text;
  }
  static Random stream(const RowContext& context) { return Random{context.seed}.fork(role); }

  template <class T>
  static std::shared_ptr<Base> open_pretrained(const RowContext& context) {
    return load_row_tower(role, chosen(context), Any::load, T::checkpoint, T::load, context.runtime);
  }

  template <class T>
  static std::shared_ptr<Base> open_untrained(const RowContext& context) {
    const auto load_any = [&](const Repository& architecture, Runtime runtime) {
      return Any::load(TowerSource::untrained(architecture, stream(context)), runtime);
    };
    const auto load_own = [&](const Repository& architecture, Runtime runtime) {
      const Repository vocabulary{std::string(T::vocabulary)};
      return T::Architecture::load(TowerSource::untrained(architecture, stream(context), vocabulary),
                                   runtime);
    };
    return load_row_tower(role, chosen(context), load_any, T::Architecture::checkpoint, load_own,
                          context.runtime);
  }

  template <class T>
  static std::shared_ptr<Base> open_own(const RowContext& context) {
    if (!chosen(context).empty())
      throw UsageError("this experiment defines its own {0} tower, so it takes no --{0}", role);
    return OwnTower<Base>::template of<T>().make(stream(context), context.runtime);
  }
};

/// A retrieval row's towers, open and still frozen.
struct RowTowers {
  std::shared_ptr<VisualTower> visual;
  std::shared_ptr<TextTower> text;

  /// Heeds --visual-features too. A tower that cannot be opened goes to `problems`, and is null.
  static RowTowers open(const RowTower<VisualTower>& visual, const RowTower<TextTower>& text,
                        const RowContext& context, Problems& problems);

  bool share_a_space() const { return !visual->space.empty() && visual->space == text->space; }
};

/// Whether `saved` could have come of training `fresh`: a model of the same parts, towers and sizes. If so,
/// it returns the towers to go on with. If not, it throws an Error that lists the differences.
RowTowers towers_to_continue(const Retriever& fresh, const Retriever& saved, const Path& folder);

/// The checkpoint, file or kind, for messages.
std::string describe_tower(const Tower& tower);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/row_towers.ipp>
#endif
