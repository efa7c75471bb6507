#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/tower_source.hpp>
#include <vtx/kernels/runtime.hpp>

namespace vtx {

/// A model of natural language inference: a BERT, DistilBERT, RoBERTa or XLM-R checkpoint for sequence
/// classification, one of whose labels is "entailment". Copies share it, and any number of threads may run
/// it.
class EntailmentModel {
 public:
  EntailmentModel(TowerSource source, Runtime runtime);

  /// For each premise, the probability that it entails the hypothesis. Each text is cut to half of what the
  /// model can read.
  std::vector<double> probabilities(std::span<const std::string> premises, std::string_view hypothesis) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/entailment.ipp>
#endif
