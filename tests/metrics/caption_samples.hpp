#pragma once

#include <string>
#include <vector>

#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <vtx/metrics/caption_scorer.hpp>

namespace vtx::test {

using Texts = std::vector<std::string>;

inline const std::vector<Texts> two_clips{
    {"seorang pria memotong bawang", "seorang laki-laki sedang memotong bawang merah"},
    {"seekor kucing bermain bola", "kucing sedang bermain"}};
inline const Texts two_hypotheses{"seorang laki-laki memotong bawang", "seekor kucing sedang bermain bola"};

inline auto near(double expected, double tolerance = 1e-6) {
  return Catch::Matchers::WithinAbs(expected, tolerance);
}

template <CaptionMetric Metric>
double corpus_score(const std::vector<Texts>& references, const Texts& hypotheses,
                    const CaptionMetricOptions& options = {}) {
  return CaptionMetricSet<Metric>(CaptionReferences(references), options)(hypotheses)
      .at(Metric::key)
      .as_double();
}

template <CaptionMetric Metric>
double pair_score(const std::string& hypothesis, const std::string& reference,
                  const CaptionMetricOptions& options = {}) {
  return corpus_score<Metric>({Texts{reference}}, {hypothesis}, options);
}

}  // namespace vtx::test
