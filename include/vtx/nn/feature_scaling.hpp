#pragma once

#include <cstdint>

#include <boost/describe/enum.hpp>

#include <vtx/nn/module.hpp>

namespace vtx {

/// To [0, 1], or to zero mean and unit variance.
enum class Scaling { min_max, standard };
BOOST_DESCRIBE_ENUM(Scaling, min_max, standard)

/// Scales each dimension by statistics of the training clips.
class FeatureScaling : public Module {
 public:
  explicit FeatureScaling(std::int64_t width);

  /// `examples` is fp32 [clips, width]. A dimension that is constant in them becomes zero.
  void fit(const at::Tensor& examples, Scaling scaling);
  at::Tensor forward(const at::Tensor& x) const { return x.sub(offset_).mul(scale_); }

 private:
  at::Tensor offset_, scale_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/feature_scaling.ipp>
#endif
