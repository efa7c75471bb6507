#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/encoders/word_embeddings.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/tagging.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/experiment/vns_gru_row.hpp>

namespace vtx {
namespace detail {

VTX_INLINE VnsGruOptions read_vns_gru_options(const JsonObject& settings) {
  const auto options = read_settings<VnsGruOptions>(settings);
  const JsonObject all = to_json(options).as_object();
  for (const char* key : {"teacher_share", "decay", "gamma"}) require_setting(all, key, 0, 1);
  require_word_network_settings(all);
  for (const char* key : {"tagger_learning_rate", "mean_length"}) require_setting(all, key, 0, 1e3);
  for (const char* key : {"keyword_count", "tagger_epochs"}) require_setting(all, key, 1, 1 << 16);
  require_setting(all, "schedule_captions", 0, 1e12);
  require_setting(all, "max_gradient_norm", 1e-6, 1e12);
  return options;
}

// One run of a row.
class VnsGruRun {
 public:
  VnsGruRun(const VnsGruTowers& towers, const CaptionPolicies& policies, const RowContext& context)
      : towers_(towers),
        policies_(policies),
        context_(context),
        options_(read_vns_gru_options(context.settings)) {}

  void check(Problems& problems) const {
    policies_.stages.check(context_.settings);
    problems.collect([&] { open_features(); });
    if (const Path& file = context_.sources.word_vectors; file.empty()) {
      problems.collect([&] { text_tower(); });
    } else if (!std::filesystem::is_regular_file(file)) {
      problems.add(std::format("--word-vectors: there is no file {}", file.string()));
    }
    if (options_.keywords != Keywords::none && problems.empty()) problems.collect([&] { tagger_captions(); });
  }

  RowResult run() const {
    VnsGruParts parts{.features = open_features(),
                      .vocabulary = training_vocabulary(),
                      .hidden_width = options_.hidden_width,
                      .factor_width = options_.factor_width};
    const Path& file = context_.sources.word_vectors;
    parts.word_vectors = file.empty() ? word_embeddings(parts.vocabulary, *text_tower(), context_.cache)
                                      : word_embeddings(parts.vocabulary, file);
    const auto [train, validation, test] = extract(parts.features);
    if (options_.keywords != Keywords::none) {
      parts.tagger =
          fit_tagger(context_, tagger_captions(), train.visual, validation.visual,
                     {options_.keyword_count, options_.tagger_epochs, options_.tagger_learning_rate});
    }
    VnsGruCaptioner captioner(std::move(parts), dtype_of(context_.runtime.precision),
                              Random{context_.seed}.fork("model"));
    captioner.network().to(context_.runtime.device);
    captioner.language = context_.dataset.language;
    captioner.rules.max_tokens = options_.max_words;
    captioner.beams = options_.beams;
    captioner.scale_on(train.visual, options_.scaling);
    const auto& test_samples = context_.dataset[Split::test];
    captioner.require_unseen(context_.dataset[Split::validation]);
    captioner.require_unseen(test_samples);

    JsonObject details = train_network(captioner, train, validation);
    details["departures"] = departures();
    captioner.save(context_.folder / "model");
    RowResult result =
        score_captioner(captioner, captioner.streams_of(test), test_samples,
                        policies_.scorer(references_of(test_samples)), context_.examples, details);
    result.model = context_.folder / "model";
    return result;
  }

 private:
  // Imported visual features replace the recipe's tower, but not one that the user names.
  VideoFeatureOptions feature_options() const {
    const InputSources& sources = context_.sources;
    const bool own_tower = context_.visual.empty() && sources.visual_features.empty();
    return {own_tower ? std::string(towers_.visual_checkpoint) : context_.visual, sources.motion,
            sources.visual_features, sources.semantic_features};
  }
  VideoFeatures open_features() const {
    return {feature_options(), context_.frames.value_or(policies_.frames),
            towers_.visual_runtime(context_.runtime)};
  }

  std::shared_ptr<TextTower> text_tower() const {
    return load_row_tower("text", context_.text, load_text_tower, towers_.text_checkpoint, towers_.load_text,
                          context_.runtime);
  }

  KeywordCaptions tagger_captions() const {
    return keyword_captions(context_,
                            options_.keywords == Keywords::english ? "en" : context_.dataset.language);
  }

  Vocabulary training_vocabulary() const {
    std::vector<std::string> captions;
    for (const Sample& sample : context_.dataset[Split::train]) {
      std::ranges::copy(sample.captions, std::back_inserter(captions));
    }
    auto words = words_by_frequency(captions, options_.min_count);
    if (words.empty()) {
      note(
          "warning: no training word occurs min_count = {} times, so all are kept. Captioning needs more "
          "captions, with spaces between words",
          options_.min_count);
      words = words_by_frequency(captions, 1);
    }
    return Vocabulary(std::move(words));
  }

  std::array<PooledFeatures, 3> extract(const VideoFeatures& features) const {
    Problems problems;
    std::array<PooledFeatures, 3> pooled;
    for (const Split split : all_splits) {
      pooled.at(std::to_underlying(split)) =
          features.extract(context_.dataset[split], context_.cache, problems);
    }
    problems.throw_if_any(context_.dataset.name);
    require_varied_features(at::cat({pooled.front().visual, pooled.front().classes}, 1));
    return pooled;
  }

  JsonObject train_network(VnsGruCaptioner& captioner, const PooledFeatures& train,
                           const PooledFeatures& validation) const {
    const auto clips =
        CaptionedClips::of(captioner, context_.dataset[Split::train], captioner.streams_of(train));
    const std::int64_t captions = clips.captions.size();
    const double own_length =
        std::round(static_cast<double>(clips.captions.offsets.back()) / static_cast<double>(captions));
    const ScaledSchedule schedule = scale_schedule(options_, captions);
    CaptionPolicies policies = policies_;
    CaptionObjective& objective = policies.objective;
    objective.teacher_epochs = static_cast<int>(std::ceil(options_.teacher_share * options_.epochs - 1e-9));
    objective.batch_size = schedule.batch_size;
    objective.dropout = options_.dropout;
    objective.weights = {options_.gamma, options_.mean_length > 0 ? options_.mean_length : own_length,
                         options_.detach_weights};
    note("{} training captions: batches of {} at rate {:.3g}; the teacher phase ends with epoch {}", captions,
         schedule.batch_size, schedule.learning_rate, objective.teacher_epochs);

    AdamW optimizer({{trainable_state_of(captioner.network()), schedule.learning_rate}});
    JsonObject details =
        fit_captioner(context_, captioner, clips, captioner.streams_of(validation), policies, optimizer,
                      {.epochs = options_.epochs,
                       .max_gradient_norm = options_.max_gradient_norm,
                       .schedule = exponential_decay(options_.decay, schedule.decay_updates),
                       .identity = fingerprint({{"visual", train.visual}, {"classes", train.classes}})});
    details["schedule"] = to_json(schedule);
    return details;
  }

  std::string departures() const {
    const VideoFeatureOptions features = feature_options();
    std::string sources;
    for (const std::string& tower : {features.appearance, features.motion}) {
      if (!tower.empty()) sources += tower + ", ";
    }
    for (const Path& file : features.imported_visual) sources += file.filename().string() + ", ";
    return std::format(
        "Departures from the paper: features from {}where it has ECO and ResNeXt-101; {}a tagger that saw "
        "training clips only; captions capped at {} words, not at the longest reference; PTB tokens.",
        sources,
        context_.sources.word_vectors.empty() ? "word vectors from a text tower, not fastText; " : "",
        options_.max_words);
  }

  const VnsGruTowers& towers_;
  const CaptionPolicies& policies_;
  const RowContext& context_;
  VnsGruOptions options_;
};

}  // namespace detail

VTX_INLINE ScaledSchedule scale_schedule(const VnsGruOptions& options, std::int64_t training_captions) {
  constexpr double most_rate_gain = 4, decay_updates = 1000;
  constexpr int least_batch = 16;
  const double smaller =
      std::max(1.0, static_cast<double>(options.schedule_captions) / static_cast<double>(training_captions));
  const double rate_gain = std::min(smaller, most_rate_gain);
  const double halvings = std::floor(std::log2(smaller / rate_gain));
  const int batch_size = std::max(static_cast<int>(options.batch_size / std::exp2(halvings)),
                                  std::min(options.batch_size, least_batch));
  return {batch_size, options.learning_rate * rate_gain,
          decay_updates / smaller * options.batch_size / batch_size};
}

VTX_INLINE Row vns_gru_row(std::string name, const VnsGruTowers& towers, const CaptionPolicies& policies,
                           const VnsGruOptions& defaults) {
  JsonObject settings = policies.stages.with_settings(to_json(defaults).as_object());
  // So that --set gives no tagger to a row that is there to show its absence.
  if (defaults.keywords == Keywords::none) settings.stable_erase("keywords");
  return {
      .name = std::move(name),
      .visual = std::string(towers.visual_checkpoint),
      .text = std::string(towers.text_checkpoint),
      .settings = std::move(settings),
      .check = [=](const RowContext& context,
                   Problems& problems) { detail::VnsGruRun(towers, policies, context).check(problems); },
      .run = [=](const RowContext& context) { return detail::VnsGruRun(towers, policies, context).run(); },
      .takes_sources = true};
}

}  // namespace vtx
