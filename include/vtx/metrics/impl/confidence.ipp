#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

#include <vtx/core/error.hpp>
#include <vtx/metrics/confidence.hpp>

namespace vtx {

VTX_INLINE MeanInterval mean_interval(std::span<const double> values) {
  if (values.size() < 2)
    throw Error("a confidence interval needs at least two values, found {}", values.size());
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double t = quantile(boost::math::students_t(count - 1), 0.975);
  return {mean, t * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace vtx
