#pragma once

#include <utility>
#include <vector>

#include <vtx/nn/optimizer.hpp>

namespace vtx {

/// u ← ρu + (1 − ρ)g², θ ← θ − η·g/(√u + ε) (Tieleman and Hinton 2012): Adam with neither momentum nor bias
/// correction.
class RmsProp : public AdamW {
 public:
  explicit RmsProp(std::vector<ParameterGroup> groups, double rho = 0.9, double epsilon = 1e-6)
      : AdamW(std::move(groups), {.beta1 = 0, .beta2 = rho, .epsilon = epsilon}, /*corrects_bias=*/false) {}
};

}  // namespace vtx
