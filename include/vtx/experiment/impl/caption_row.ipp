#include <algorithm>
#include <set>
#include <utility>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/caption_row.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {
namespace detail {

VTX_INLINE JsonObject caption_scores(const CaptionScorer& scorer, std::span<const std::string> captions) {
  JsonObject scores = scorer(captions);
  const std::set<std::string_view> distinct(captions.begin(), captions.end());
  scores["distinct_share"] = static_cast<double>(distinct.size()) / static_cast<double>(captions.size());
  return scores;
}

VTX_INLINE void add_row_warning(JsonObject& details, const std::string& warning) {
  note("Warning: {}", warning);
  details.emplace("warnings", JsonArray()).first->value().as_array().emplace_back(warning);
}

VTX_INLINE void report_caption_collapse(JsonObject& details) {
  const auto history = from_json<std::vector<EpochRecord>>(details.at("history"), "history");
  if (history.empty()) return;
  const auto chosen = member<std::size_t>(details, "chosen_epoch");
  const auto kept = member<double>(history[chosen - 1].validation, "cider_d");
  const auto last = member<double>(history.back().validation, "cider_d");
  if (last >= kept / 2) return;
  add_row_warning(details, std::format("training collapsed: validation CIDEr-D fell from {:.3f} at epoch {}, "
                                       "which was kept, to {:.3f}; try a lower learning_rate",
                                       kept, chosen, last));
}

// All that training depends on and the row's identity does not cover: what the policies and files produced.
VTX_INLINE std::string caption_inputs_identity(const Captioner& captioner, const CaptionedClips& train,
                                               const ClipStreams& validation, const CaptionScorer& scorer) {
  TensorMap tensors = state_of(captioner.network());
  for (const ClipStreams* clips : {&train.clips, &validation}) {
    for (const Ragged& stream : clips->streams) tensors[std::to_string(tensors.size())] = stream.rows;
  }
  return fingerprint(tensors) + format_json(caption_scores(scorer, captioner.caption(validation)));
}

}  // namespace detail

VTX_INLINE CaptionReferences references_of(std::span<const Sample> samples) {
  std::vector<std::vector<std::string>> captions;
  std::vector<std::string> ids;
  for (const Sample& sample : samples) {
    captions.push_back(sample.captions);
    ids.push_back(sample.id);
  }
  return CaptionReferences(captions, ptb_splitter, std::move(ids));
}

VTX_INLINE void require_varied_features(const at::Tensor& features) {
  if (features.size(0) > 1 && features.eq(features[0]).all().item<bool>()) {
    throw Error(
        "all {} training clips have the same features, so all would get the same caption; check the videos "
        "or the feature files",
        features.size(0));
  }
}

VTX_INLINE JsonObject fit_captioner(const RowContext& context, const Captioner& captioner,
                                    const CaptionedClips& train, const ClipStreams& validation,
                                    const CaptionPolicies& policies, Optimizer& optimizer,
                                    TrainOptions options) {
  const CaptionScorer scorer = policies.scorer(references_of(context.dataset[Split::validation]));
  CaptionTask task(captioner.network(), train, policies.objective,
                   [&] { return detail::caption_scores(scorer, captioner.caption(validation)); });
  options.selection = select_comprehensively({"bleu4", "cider_d", "meteor_en", "rouge_l"});
  options.checkpoint_gap_s = 20;
  options.identity = detail::caption_inputs_identity(captioner, train, validation, scorer);
  const std::string teacher = fingerprint(context.identity + options.identity);
  options.shared = {policies.objective.teacher_epochs, checkpoint_path(context, teacher), teacher};
  JsonObject details = fit_row(context, captioner.network(), task, optimizer, "cider_d", std::move(options));
  detail::report_caption_collapse(details);
  return details;
}

VTX_INLINE RowResult score_captioner(const Captioner& captioner, const ClipStreams& clips,
                                     std::span<const Sample> samples, const CaptionScorer& scorer,
                                     int examples, JsonObject details) {
  const std::vector<std::string> captions = captioner.caption(clips);
  JsonObject by_id;
  for (std::size_t i = 0; i < samples.size(); ++i) by_id[samples[i].id] = captions[i];
  JsonArray lines;
  const std::size_t shown = std::min<std::size_t>(examples, samples.size());
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t clip = i * samples.size() / shown;
    lines.emplace_back(std::format("{}: \"{}\"", samples[clip].id, captions[clip]));
    lines.emplace_back(std::format("  a reference: {}", samples[clip].captions.front()));
  }
  if (captions.size() > 1 && std::ranges::count(captions, captions.front()) == std::ssize(captions)) {
    detail::add_row_warning(details,
                            std::format("every clip got the same caption, \"{}\"", captions.front()));
  }
  details["captions"] = std::move(by_id);
  details["examples"] = std::move(lines);
  details["protocol"] =
      std::format("Captions: {} clips with {} references, {}; corpus scores times 100, on PTB tokens.",
                  samples.size(), count_captions(samples),
                  captioner.beams == 1 ? "greedy search" : std::format("{} beams", captioner.beams));
  return {.metrics = detail::caption_scores(scorer, captions), .details = std::move(details)};
}

}  // namespace vtx
