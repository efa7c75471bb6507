#pragma once

#include <vtx/encoders/temporal.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {

/// Two towers that meet only in the similarity. Towers that were not trained together get a projection each.
template <class TowerPair, class TemporalType>
struct DualEncoder {
  static_assert(
      requires {
        typename TowerPair::Visual;
        typename TowerPair::Text;
      },
      "DualEncoder takes a pair of towers first, such as clip::ViTB32 or Towers<ViTB16, MultilingualBert>");
  static_assert(TemporalPolicy<TemporalType>,
                "DualEncoder takes a temporal encoder second, such as MeanPool");

  using Family = Retriever;
  using Towers = TowerPair;
  using Temporal = TemporalType;
};

}  // namespace vtx
