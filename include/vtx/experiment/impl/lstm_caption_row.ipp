#include <cmath>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/lstm_caption_row.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>

namespace vtx {
namespace detail {

VTX_INLINE void require_lstm_caption_settings(const JsonObject& settings) {
  for (const char* key : {"batch_size", "min_count"}) require_setting(settings, key, 1, 1 << 16);
  for (const char* key : {"hidden_width", "word_width"}) require_setting(settings, key, 1, 1 << 13);
  for (const char* key : {"epochs", "learning_rate"}) require_setting(settings, key, 0, 1e5);
  require_setting(settings, "teacher_share", 0, 1);
  require_setting(settings, "max_gradient_norm", 1e-6, 1e12);
  require_setting(settings, "dropout", 0, 0.99);
  require_setting(settings, "max_words", 1, max_caption_tokens);
  require_setting(settings, "beams", 1, max_beams);
}

// Without the tags' stream and settings, by which rows that only re-rank would differ.
VTX_INLINE JsonObject train_lstm_captioner(RowContext context, LstmCaptioner& captioner, ClipStreams train,
                                           const ClipStreams& validation, CaptionPolicies policies) {
  const auto options = read_settings<LstmCaptionOptions>(context.settings);
  const JsonObject of_tags = to_json(TagOptions()).as_object();
  for (const auto& entry : of_tags) context.settings.stable_erase(entry.key());
  train.streams.resize(1);
  policies.objective.teacher_epochs =
      static_cast<int>(std::ceil(options.teacher_share * options.epochs - 1e-9));
  policies.objective.batch_size = options.batch_size;
  policies.objective.dropout = options.dropout;
  AdamW optimizer({{trainable_state_of(captioner.network()), options.learning_rate}});
  return fit_captioner(context, captioner,
                       CaptionedClips::of(captioner, context.dataset[Split::train], train), validation,
                       policies, optimizer,
                       {.epochs = options.epochs,
                        .max_gradient_norm = options.max_gradient_norm,
                        .schedule = warmup_cosine(0.02)});
}

// Leaves the captioner with the best of `shares`, and returns its validation figures.
VTX_INLINE JsonObject choose_tag_share(LstmCaptioner& captioner, const std::vector<double>& shares,
                                       const ClipStreams& validation, const CaptionScorer& scorer) {
  JsonObject best;
  double chosen = 0;
  for (const double share : shares) {
    captioner.tag_share = share;
    JsonObject figures = scorer(captioner.caption(validation));
    if (!best.empty() && member<double>(figures, "cider_d") <= member<double>(best, "cider_d")) continue;
    best = std::move(figures);
    chosen = share;
  }
  captioner.tag_share = chosen;
  return best;
}

VTX_INLINE RowResult run_lstm_caption_row(const PooledRecipe& recipe, const CaptionPolicies& policies,
                                          TagUse tags, const RowContext& context) {
  const auto options = read_settings<LstmCaptionOptions>(context.settings);
  const Dataset& dataset = context.dataset;
  const PooledInputs inputs(recipe, context);
  const PooledSources sources = inputs.sources();
  const SourceFeatures train = inputs.features(sources, Split::train),
                       held = inputs.features(sources, Split::validation);
  require_varied_features(train.joined());
  const std::vector<std::string> captions = captions_of(dataset[Split::train]);
  const Words frequent = words_by_frequency(captions, options.min_count);
  const Vocabulary vocabulary(frequent.empty() ? words_by_frequency(captions) : frequent);

  LstmCaptioner captioner({sources, vocabulary, inputs.word_vectors(vocabulary, options.word_width),
                           options.hidden_width, inputs.fit_tags(sources, train, held), tags.embeds},
                          dtype_of(context.runtime.precision), Random{context.seed}.fork("model"));
  captioner.network().to(context.runtime.device);
  captioner.language = dataset.language;
  captioner.rules.max_tokens = options.max_words;
  for (const Split split : {Split::validation, Split::test}) captioner.require_unseen(dataset[split]);
  const ClipStreams clips = captioner.fit_inputs(train), validation = captioner.streams_of(held);
  JsonObject details = train_lstm_captioner(context, captioner, clips, validation, policies);

  if (!captioner.consensus()) captioner.beams = options.beams;
  const bool reranks = tags.reranks && tags.sources.count() > 0;
  record_validation(
      details, "cider_d",
      choose_tag_share(captioner, reranks ? std::vector{0.0, 0.2, 0.4, 0.6, 0.8} : std::vector{0.0},
                       validation, policies.scorer(references_of(dataset[Split::validation]))));
  if (reranks) {
    note("The tags' share in re-ranking, chosen on validation: {}", captioner.tag_share);
    details["tag_share"] = captioner.tag_share;
  }
  captioner.save(context.folder / "model");
  const auto& test = dataset[Split::test];
  RowResult result =
      score_captioner(captioner, captioner.read(test, context.cache), test,
                      policies.scorer(references_of(test)), context.examples, std::move(details));
  result.model = context.folder / "model";
  return result;
}

}  // namespace detail

VTX_INLINE Row lstm_caption_row(std::string name, PooledRecipe inputs, const CaptionPolicies& policies,
                                TagUse tags, const LstmCaptionOptions& defaults) {
  inputs.tags = tags.sources;
  Row row = inputs.row(std::move(name), policies.stages.with_settings(to_json(defaults).as_object()));
  row.check = [=](const RowContext& context, Problems& problems) {
    detail::require_lstm_caption_settings(context.settings);
    policies.stages.check(context.settings);
    PooledInputs(inputs, context).check(problems);
  };
  row.run = [=](const RowContext& context) {
    return detail::run_lstm_caption_row(inputs, policies, tags, context);
  };
  return row;
}

}  // namespace vtx
