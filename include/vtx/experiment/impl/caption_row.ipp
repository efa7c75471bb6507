#include <algorithm>
#include <set>
#include <utility>

#include <vtx/experiment/caption_row.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/metrics/diversity.hpp>
#include <vtx/metrics/human_scores.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {
namespace detail {

VTX_INLINE JsonObject caption_scores(const CaptionScorer& scorer, std::span<const std::string> captions) {
  JsonObject scores = scorer(captions);
  const std::set<std::string_view> distinct(captions.begin(), captions.end());
  scores["distinct_share"] = static_cast<double>(distinct.size()) / static_cast<double>(captions.size());
  return scores;
}

VTX_INLINE std::string describe_caption_search(const Captioner& captioner) {
  if (captioner.consensus())
    return std::format("consensus among {} beams and {} samples", captioner.beams,
                       captioner.consensus()->samples);
  return captioner.beams == 1 ? "greedy search" : std::format("{} beams", captioner.beams);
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

VTX_INLINE void require_word_network_settings(const JsonObject& settings) {
  for (const char* key : {"batch_size", "min_count"}) require_setting(settings, key, 1, 1 << 16);
  require_setting(settings, "learning_rate", 0, 1e3);
  require_setting(settings, "epochs", 0, 1e5);
  require_setting(settings, "dropout", 0, 0.99);
  require_setting(settings, "hidden_width", 2, 1 << 13);
  require_setting(settings, "factor_width", 1, 1 << 10);
  require_setting(settings, "max_words", 1, max_caption_tokens);
  require_setting(settings, "beams", 1, max_beams);
}

VTX_INLINE JsonObject fit_captioner(const RowContext& context, Captioner& captioner,
                                    const CaptionedClips& train, const ClipStreams& validation,
                                    const CaptionPolicies& policies, Optimizer& optimizer,
                                    TrainOptions options) {
  const CaptionScorer scorer = policies.scorer(references_of(context.dataset[Split::validation]));
  const auto validate = [&] { return detail::caption_scores(scorer, captioner.caption(validation)); };
  CaptionTask task(captioner.network(), train, policies.objective, validate);
  if (!options.selection)
    options.selection = select_comprehensively({"bleu4", "cider_d", "meteor_en", "rouge_l"});
  options.checkpoint_gap_s = 20;
  // The untrained network's scores stand for the validation clips and the metrics.
  const JsonArray settings{policies.stages.without_settings(context.settings), validate()};
  options.shared = shared_caption_phase(context, captioner, train, format_json(settings),
                                        policies.objective.teacher_epochs);
  // Of nothing whose rounding depends on the threads, as a run may resume with others.
  TensorMap given{{"captions", train.captions.rows}};
  for (const auto& buffer : captioner.network().named_buffers()) given[buffer.key()] = buffer.value();
  options.identity += fingerprint(given);
  JsonObject details = fit_row(context, captioner.network(), task, optimizer, "cider_d", std::move(options));
  report_caption_collapse(details, details);
  policies.stages.run(context, captioner, train, policies.objective.dropout, validate, details);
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
    add_row_warning(details, std::format("every clip got the same caption, \"{}\"", captions.front()));
  }
  details["captions"] = std::move(by_id);
  details["examples"] = std::move(lines);
  details["protocol"] =
      std::format("Captions: {} clips with {} references, {}. Corpus scores times 100, on PTB tokens.",
                  samples.size(), count_captions(samples), detail::describe_caption_search(captioner));
  return {.metrics = detail::caption_scores(scorer, captions), .details = std::move(details)};
}

VTX_INLINE void add_caption_diversity(RowResult& result, const Captioner& captioner, const ClipStreams& clips,
                                      std::span<const Sample> samples, int count) {
  const CaptionReferences references = references_of(samples);
  const CaptionScorer cider = CaptionMetricSet<CiderD>(references);
  const DocumentFrequencies frequencies = cider_frequencies(references, {});
  const auto add = [&](const CaptionLists& lists, const std::string& prefix, const char* cider_key) {
    const CaptionDiversity diversity = caption_diversity(lists, frequencies);
    result.metrics[prefix + "mbleu4"] = diversity.mbleu4;
    result.metrics[prefix + "div1"] = diversity.div1;
    result.metrics[prefix + "div2"] = diversity.div2;
    double sum = 0;
    std::vector<std::string> captions(lists.size());
    for (int slot = 0; slot < count; ++slot) {
      std::ranges::transform(lists, captions.begin(), [&](const auto& own) { return own[slot]; });
      sum += member<double>(cider(captions), "cider_d");
    }
    result.metrics[cider_key] = sum / count;
  };
  std::vector<Random> keys;
  for (const Sample& sample : samples) keys.push_back(Random{0}.fork(sample.id));
  add(captioner.drawn_captions(clips, keys, count), "", "drawn_cider_d");
  add(captioner.beam_captions(clips, count), "beams_", "beams_cider_d");
}

VTX_INLINE void add_caption_comparisons(RowResult& result, const Dataset& dataset) {
  const std::vector<Sample>& test = dataset[Split::test];
  std::set<Words> known;
  for (const std::string& caption : captions_of(dataset[Split::train])) known.insert(caption_words(caption));
  std::vector<std::string> captions;
  captions.reserve(test.size());
  for (const Sample& sample : test)
    captions.push_back(member<std::string>(result.details.at("captions"), sample.id));
  const auto copied =
      std::ranges::count_if(captions, [&](const auto& text) { return known.contains(caption_words(text)); });
  result.metrics["copied_share"] = static_cast<double>(copied) / static_cast<double>(captions.size());

  if (std::ranges::any_of(test, [](const Sample& sample) { return sample.captions.size() < 2; })) return;
  const JsonObject scores = leave_one_out_scores(CaptionMetricSet<CiderD>(references_of(test)), captions);
  result.metrics["human_cider_d"] = scores.at("human").at("cider_d");
  result.metrics["held_out_cider_d"] = scores.at("system").at("cider_d");
}

}  // namespace vtx
