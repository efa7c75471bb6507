#pragma once

#include <cstdint>

#include <vtx/core/config.hpp>
#include <vtx/metrics/caption_scorer.hpp>

namespace vtx {

struct BootstrapOptions {
  int samples = 1000;
  std::uint64_t seed = 0;
};

struct PairedDifference {
  double baseline = 0;       ///< the baseline's corpus score
  double difference = 0;     ///< the system's minus the baseline's
  double low = 0, high = 0;  ///< the difference's 95% percentile interval
  double p_value = 1;        ///< two-sided; 1 for identical systems
};

/// Paired bootstrap (Koehn 2004): both systems are scored on the same samples of items, drawn with
/// replacement. The samples depend on the seed alone, so every metric sees the same ones.
PairedDifference paired_bootstrap(const ItemStatistics& system, const ItemStatistics& baseline,
                                  const BootstrapOptions& options = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/bootstrap.ipp>
#endif
