#include <algorithm>
#include <cmath>
#include <vector>

#include <vtx/core/parallel.hpp>
#include <vtx/core/random.hpp>
#include <vtx/metrics/bootstrap.hpp>

namespace vtx {

VTX_INLINE PairedDifference paired_bootstrap(const ItemStatistics& system, const ItemStatistics& baseline,
                                             const BootstrapOptions& options) {
  const std::size_t items = system.items.size();
  if (system.key != baseline.key || items != baseline.items.size()) {
    throw Error("cannot pair {} of {} items with {} of {}", system.key, items, baseline.key,
                baseline.items.size());
  }
  if (items < 2) throw Error("the bootstrap needs at least two clips, found {}", items);
  if (options.samples < 1 || options.samples > 1'000'000) {
    throw UsageError("the bootstrap takes 1 to 1000000 samples, not {}", options.samples);
  }
  std::vector<double> differences(options.samples);
  parallel_for(differences.size(), [&](std::size_t draw) {
    Random random{options.seed, draw};
    std::vector<std::size_t> sample(items);
    std::ranges::generate(sample, [&] { return random.below(items); });
    differences[draw] = system.sample_score(sample) - baseline.sample_score(sample);
  });
  std::ranges::sort(differences);
  const auto quantile = [&](double share) {
    const double place = share * (options.samples - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(differences[below], differences[std::min(below + 1, differences.size() - 1)],
                     place - std::floor(place));
  };
  const double observed = system.corpus_score() - baseline.corpus_score();
  constexpr double negligible = 1e-9;  // BLEU's epsilons alone must not make a difference significant
  // Centred on the observed difference, the samples stand for those of two equally good systems.
  const auto as_extreme = std::ranges::count_if(differences, [&](double difference) {
    return std::abs(difference - observed) >= std::abs(observed) - negligible;
  });
  return {baseline.corpus_score(), observed, quantile(0.025), quantile(0.975),
          static_cast<double>(1 + as_extreme) / (options.samples + 1)};
}

}  // namespace vtx
