#pragma once

#include <concepts>
#include <span>
#include <string>
#include <vector>

#include <vtx/experiment/caption_stages.hpp>
#include <vtx/metrics/caption_scorer.hpp>
#include <vtx/metrics/cider.hpp>
#include <vtx/samplers/frame_sampler.hpp>
#include <vtx/train/caption_task.hpp>

// What the rows of every captioner share.
namespace vtx {

namespace detail {
template <class... Metrics>
  requires(std::same_as<Metrics, CiderD> || ...)
void accept_set_with_cider(const CaptionMetricSet<Metrics...>&);
}  // namespace detail

/// A CaptionMetricSet with CIDEr-D, which training follows.
template <class T>
concept CaptionMetrics = requires(const T& set) { detail::accept_set_with_cider(set); };

/// A captioning recipe's policies other than its model, as values.
struct CaptionPolicies {
  FrameSampling frames;
  CaptionObjective objective;
  CaptionScorer (*scorer)(const CaptionReferences&);
  CaptionStages stages;

  template <class Recipe>
  static CaptionPolicies of() {
    if constexpr (!requires { requires CaptionLoss<typename Recipe::Loss>; }) {
      static_assert(false, "a captioning recipe needs a loss, as in `using Loss = CrossEntropy<Fixed<4>>`");
    } else if constexpr (!requires { requires FrameSampler<typename Recipe::Frames>; }) {
      static_assert(false,
                    "a captioning recipe needs a frame sampler, as in `using Frames = OnePerSecond<12>`");
    } else if constexpr (!requires { requires CaptionMetrics<typename Recipe::Metrics>; }) {
      static_assert(false,
                    "a captioning recipe needs CIDEr-D, as in `using Metrics = CaptionMetricSet<CiderD>`");
    } else {
      return {frame_sampling<typename Recipe::Frames>(), CaptionObjective::of<typename Recipe::Loss>(),
              [](const CaptionReferences& references) -> CaptionScorer {
                return typename Recipe::Metrics(references);
              },
              CaptionStages::of<Recipe>()};
    }
  }
};

CaptionReferences references_of(std::span<const Sample> samples);

/// Throws if the training clips' features [clips, width] are all equal, as every clip would get one caption.
void require_varied_features(const at::Tensor& features);

/// Throws a UsageError if one of the settings that all rows with a VnsGruNetwork have is out of range.
void require_word_network_settings(const JsonObject& settings);

/// Trains the captioner's network, and then runs the recipe's later stages. `options` needs the epochs, the
/// clipping and the schedule; its selection is comprehensive by default. Rows with equal settings and inputs
/// share the teacher phase. Returns the row's details, with a warning if training collapsed.
JsonObject fit_captioner(const RowContext& context, Captioner& captioner, const CaptionedClips& train,
                         const ClipStreams& validation, const CaptionPolicies& policies, Optimizer& optimizer,
                         TrainOptions options);

/// Captions the clips and scores them, adding "distinct_share" to the metrics. `details` gains the captions
/// by id, the protocol, a few examples, and a warning if all captions are the same.
RowResult score_captioner(const Captioner& captioner, const ClipStreams& clips,
                          std::span<const Sample> samples, const CaptionScorer& scorer, int examples = 0,
                          JsonObject details = {});

/// Draws `count` captions of each clip, keyed by its id, and adds their "mbleu4", "div1" and "div2" to the
/// metrics, with their mean CIDEr-D as "drawn_cider_d". Keys that start with "beams_" have the same for as
/// many beams.
void add_caption_diversity(RowResult& result, const Captioner& captioner, const ClipStreams& clips,
                           std::span<const Sample> samples, int count);

/// Adds what puts a `result` of score_captioner on the test split in proportion. "copied_share" is the share
/// of its captions that equal a training caption. If every clip has two references, "human_cider_d" scores
/// one against the rest, and "held_out_cider_d" the model against the same rest.
void add_caption_comparisons(RowResult& result, const Dataset& dataset);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/caption_row.ipp>
#endif
