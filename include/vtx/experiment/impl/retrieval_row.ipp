#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/noisy_captions.hpp>
#include <vtx/experiment/retrieval_estimate.hpp>
#include <vtx/experiment/retrieval_result.hpp>
#include <vtx/experiment/retrieval_row.hpp>
#include <vtx/experiment/source_captions.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/train/start_aligned.hpp>

namespace vtx {
namespace detail {

// One run of a row, from its open towers to its result.
class RetrievalRun {
 public:
  // Whatever would stop the run goes to `problems`, and there is then none.
  static std::optional<RetrievalRun> prepare(const RetrievalRecipe& recipe, const RowContext& context,
                                             Problems& problems) {
    read_retrieval_options(recipe.options, context.assigned);  // before anything is downloaded
    const RowTowers towers = RowTowers::open(recipe.visual, recipe.text, context, problems);
    std::optional<RetrievalRun> run;
    if (towers.visual && towers.text)
      problems.collect([&] { run.emplace(RetrievalRun(recipe, context, towers)); });
    return run;
  }

  bool is_for(const RowContext& context) const {
    return context.seed == seed_ && context.assigned == assigned_;
  }

  TimeEstimate estimate(const RowContext& context) const {
    return estimate_retrieval(*new_model(), options_, objective(), context);
  }

  RowResult run(const RowContext& context) const {
    if (uses_projected_options()) {
      note("The towers share no space, so each gets a projection, and the recipe's settings for that apply");
    }
    const auto model = new_model();
    model->language = context.dataset.language;
    if (options_.trains_visual()) unfreeze(*towers_.visual, options_.frozen_blocks_in(*towers_.visual));
    if (options_.trains_text()) unfreeze(*towers_.text, options_.frozen_blocks_in(*towers_.text));

    Problems problems;
    const auto prepare = [&](Split split) {
      return RetrievalSplit(*model, context.dataset[split], context.cache, problems, options_.stem_cache_gib);
    };
    // New projections take their statistics from the training split, even with no epochs.
    const bool reads_train = options_.epochs > 0 || (!towers_.share_a_space() && !first_head_);
    const auto train = reads_train ? std::make_unique<RetrievalSplit>(prepare(Split::train)) : nullptr;
    const RetrievalSplit validation = prepare(Split::validation), test = prepare(Split::test);
    problems.throw_if_any(context.dataset.name);

    JsonObject details;
    if (train) {
      details = train_model(*model, *train, validation, context);
    } else {
      take_first_head(*model);
      record_validation(details, "t2v_r1", StandardRetrievalMetrics::evaluate(validation.ranks()));
    }
    if (!recipe_.zero_shot) details["settings"] = to_json(options_);
    if (!recipe_.departures.empty()) details["departures"] = recipe_.departures;
    save_retriever(*model, context.folder / "model");
    record_training_clips(context.folder / "model",
                          train ? context.dataset[Split::train] : std::span<const Sample>(), context.init);

    RowResult result = test_result(*model, test.scores(), context, std::move(details));
    result.model = context.folder / "model";
    return result;
  }

 private:
  RetrievalRun(RetrievalRecipe recipe, const RowContext& context, RowTowers towers)
      : recipe_(std::move(recipe)),
        seed_(context.seed),
        assigned_(context.assigned),
        towers_(std::move(towers)),
        options_(read_retrieval_options(
            uses_projected_options() ? *recipe_.projected_options : recipe_.options, assigned_)) {
    if (context.frames) recipe_.frames = *context.frames;
    if (!assigned_.contains("activation_gib") && options_.activation_gib == MemoryPlan().activation_gib)
      options_.activation_gib = default_activation_gib(context.runtime.device);
    if (recipe_.zero_shot) {
      require_shared_space();
      options_.epochs = 0;
      options_.freeze = Freeze::both;
    }
    if (options_.start_aligned && (towers_.share_a_space() || !context.init.empty()))
      throw UsageError(
          "start_aligned sets new projections, which neither --init nor a CLIP's own towers have");
    if (options_.trains_visual()) require_blocks(*towers_.visual);
    if (options_.trains_text()) require_blocks(*towers_.text);
    if (context.init.empty()) return;
    for (const Split split : {Split::validation, Split::test})
      require_held_out(context.init, context.dataset[split]);
    const auto saved = load_retriever(context.init, context.runtime,
                                      {.temporal = {recipe_.temporal},
                                       .similarity = {recipe_.similarity},
                                       .frames = {recipe_.frames},
                                       .visual = recipe_.visual.own,
                                       .text = recipe_.text.own});
    towers_ = towers_to_continue(*new_model(), *saved, context.init);
    first_head_ = state_of(saved->head());
  }

  bool uses_projected_options() const { return recipe_.projected_options && !towers_.share_a_space(); }

  void require_shared_space() const {
    if (towers_.share_a_space()) return;
    throw Error(
        "{} and {} were not trained together, so without training their scores mean nothing. Give one CLIP "
        "checkpoint to both --visual and --text, or {} with {}. msvd_id_table1 learns a projection for any "
        "pair",
        describe_tower(*towers_.visual), describe_tower(*towers_.text), clip::VisionB32::checkpoint,
        MultilingualClipText::checkpoint);
  }

  void require_blocks(const Tower& tower) const {
    require_frozen_blocks(tower, options_.frozen_blocks_in(tower));
  }

  std::unique_ptr<Retriever> new_model() const {
    return std::make_unique<Retriever>(
        RetrieverParts{towers_.visual, towers_.text, recipe_.frames, recipe_.temporal,
                       options_.unmasked ? recipe_.unmasked_similarity : recipe_.similarity,
                       options_.max_words, towers_.share_a_space() ? 0 : options_.projection_width},
        Random{seed_}.fork("model"));
  }

  // Unlike Tower::identity, it stays the same on a machine that rounds differently, where a run may resume.
  static std::string revision_of(const Tower& tower) {
    return tower.source ? tower.source->repository().pinned() : "";
  }

  // Returns the details of the run.
  JsonObject train_model(Retriever& model, const RetrievalSplit& train, const RetrievalSplit& validation,
                         const RowContext& context) const {
    JsonObject details;
    RetrievalObjective weighted = objective();
    if (options_.robust) weighted.caption_weights = trust_in_captions(model, context, details);
    RetrievalTask task(model, train, validation, weighted);
    if (options_.start_aligned) start_aligned(model, train, weighted.caption_weights);
    take_first_head(model);
    const auto rescue = [&] {
      save_retriever(model, context.folder / "model");
      note("The best epoch so far is in {}", (context.folder / "model").string());
    };
    const JsonObject fitted = fit_row(context, model, task, *retrieval_optimizer(model, options_), "t2v_r1",
                                      {.epochs = options_.epochs,
                                       .max_gradient_norm = options_.max_gradient_norm,
                                       .schedule = warmup_cosine(options_.warmup),
                                       .selection = select_by("t2v_r1"),
                                       .identity = revision_of(*towers_.visual) + revision_of(*towers_.text),
                                       .rescue = rescue});
    details.insert(fitted.begin(), fitted.end());
    return details;
  }

  // After the task has standardised the projections, since the saved weights expect the saved statistics.
  void take_first_head(const Retriever& model) const {
    if (first_head_) restore(state_of(model.head()), *first_head_, "--init");
  }

  static std::vector<float> trust_in_captions(const Retriever& model, const RowContext& context,
                                              JsonObject& details) {
    const auto embed = [&](std::span<const std::string> texts) {
      const at::NoGradGuard no_gradients;
      const TensorCache cache = model.parts().text->is_frozen() ? context.cache : TensorCache::none();
      return unit_length(model.text_features(texts, cache).whole.to(at::kFloat));
    };
    const at::Tensor trust = weigh_captions(context, embed, SourceText().source_language, details);
    return {trust.const_data_ptr<float>(), trust.const_data_ptr<float>() + trust.numel()};
  }

  RetrievalObjective objective() const {
    RetrievalObjective objective = recipe_.objective;
    objective.batch_size = options_.batch_size;
    objective.dropout = options_.dropout;
    objective.repeats_are_negatives = options_.repeats_are_negatives;
    objective.memory = {options_.activation_gib, options_.checkpoint_blocks, options_.chunk_size};
    return objective;
  }

  RowResult test_result(const Retriever& model, const ScoreMatrix& scores, const RowContext& context,
                        JsonObject details) const {
    const auto& samples = context.dataset[Split::test];
    const auto& [name, transductive, rescore] = recipe_.rescoring;
    if (name == NoRescoring::name)
      return retrieval_result(scores, samples, recipe_.metrics, context.examples, std::move(details));

    details["rescoring"] = {{"name", name}, {"transductive", transductive}};
    details["warnings"] =
        JsonArray{std::format("rescored by {}{}", name,
                              transductive ? ", so a query's result depends on the other test queries" : "")};
    const std::vector<std::string> bank = captions_of(context.dataset[Split::train]);
    std::optional<Encoded> clips;
    const auto bank_scores = [&](std::int64_t first, std::int64_t last) {
      Problems problems;  // the test split has been read already
      if (!clips) clips = model.embed(samples, context.cache, problems);
      const Encoded texts = model.embed(std::span(bank).subspan(first, last - first),
                                        towers_.text->is_frozen() ? context.cache : TensorCache::none());
      auto part = ScoreMatrix::from_shape({static_cast<std::size_t>(last - first), samples.size()});
      at::from_blob(part.data(), {last - first, std::ssize(samples)}).copy_(model.scores(texts, *clips));
      return part;
    };
    const RescoringInputs inputs{model.logit_scale(), std::ssize(bank), bank_scores};
    return retrieval_result(rescore(scores, Direction::text_to_video, inputs),
                            rescore(scores, Direction::video_to_text, inputs), samples, recipe_.metrics,
                            context.examples, std::move(details));
  }

  RetrievalRecipe recipe_;
  std::uint64_t seed_;
  JsonObject assigned_;
  RowTowers towers_;
  RetrievalOptions options_;
  std::optional<TensorMap> first_head_;  // from --init
};

// What `check` opened waits here for the estimate and for the run, which uses it up.
class PreparedRetrieval {
 public:
  explicit PreparedRetrieval(RetrievalRecipe recipe) : recipe_(std::move(recipe)) {}

  void check(const RowContext& context, Problems& problems) {
    waiting_ = RetrievalRun::prepare(recipe_, context, problems);
  }
  TimeEstimate estimate(const RowContext& context) { return ready(context).estimate(context); }
  RowResult run(const RowContext& context) {
    ready(context);
    return std::exchange(waiting_, std::nullopt)->run(context);
  }

 private:
  const RetrievalRun& ready(const RowContext& context) {
    if (!waiting_ || !waiting_->is_for(context)) {
      Problems problems;
      check(context, problems);
      problems.throw_if_any("This run");
    }
    return *waiting_;
  }

  RetrievalRecipe recipe_;
  std::optional<RetrievalRun> waiting_;
};

}  // namespace detail

VTX_INLINE Row retrieval_row(std::string name, RetrievalRecipe recipe) {
  Row row{.name = std::move(name),
          .visual = std::string(recipe.visual.name),
          .text = std::string(recipe.text.name),
          .settings = recipe.zero_shot ? JsonObject{{"max_words", recipe.options.max_words}}
                                       : to_json(recipe.options).as_object(),
          .takes_features = !recipe.zero_shot,
          .takes_init = !recipe.zero_shot,
          .uses_seed = !recipe.zero_shot};
  const auto prepared = std::make_shared<detail::PreparedRetrieval>(std::move(recipe));
  row.check = std::bind_front(&detail::PreparedRetrieval::check, prepared);
  row.estimate = std::bind_front(&detail::PreparedRetrieval::estimate, prepared);
  row.run = std::bind_front(&detail::PreparedRetrieval::run, prepared);
  return row;
}

}  // namespace vtx
