#pragma once

#include <vtx/encoders/temporal.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {

/// Two towers that meet only in the similarity. Towers that were not trained together get a projection each.
template <class TowersType, class TemporalType>
struct DualEncoder {
  using Family = Retriever;
  using Towers = TowersType;
  using Temporal = TemporalType;
};

}  // namespace vtx
