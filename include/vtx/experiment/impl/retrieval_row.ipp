#include <algorithm>
#include <array>
#include <vector>

#include <vtx/encoders/load.hpp>
#include <vtx/experiment/retrieval_row.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/models/saved_retriever.hpp>

namespace vtx {
namespace detail {

VTX_INLINE RetrievalOptions read_retrieval_options(const JsonObject& settings) {
  const auto options = read_settings<RetrievalOptions>(settings);
  require_setting(settings, "epochs", 0, 1e6);
  require_setting(settings, "batch_size", 2, 1 << 16);
  require_setting(settings, "warmup", 0, 1);
  require_setting(settings, "dropout", 0, 0.99);
  require_setting(settings, "projection_width", 1, 1 << 13);
  require_setting(settings, "max_words", 3, 1 << 12);
  for (const char* key : {"learning_rate", "tower_learning_rate", "weight_decay"})
    require_setting(settings, key, 0, 1e3);
  require_setting(settings, "max_gradient_norm", 1e-6, 1e12);
  return options;
}

VTX_INLINE std::shared_ptr<VisualTower> row_visual_tower(const RetrievalPolicies& policies,
                                                         const RowContext& context) {
  return load_row_tower("visual", context.visual, load_visual_tower, policies.visual_checkpoint,
                        policies.load_visual, context.runtime);
}

VTX_INLINE std::shared_ptr<TextTower> row_text_tower(const RetrievalPolicies& policies,
                                                     const RowContext& context) {
  return load_row_tower("text", context.text, load_text_tower, policies.text_checkpoint, policies.load_text,
                        context.runtime);
}

// Biases, gains and scales do not decay.
VTX_INLINE std::vector<ParameterGroup> retrieval_groups(const Retriever& model,
                                                        const RetrievalOptions& options) {
  std::vector<ParameterGroup> groups{{{}, options.learning_rate, 0},
                                     {{}, options.learning_rate, options.weight_decay},
                                     {{}, options.tower_learning_rate, 0},
                                     {{}, options.tower_learning_rate, options.weight_decay}};
  for (const auto& [name, parameter] : trainable_state_of(model)) {
    groups[(name.starts_with("head.") ? 0 : 2) + (parameter.dim() > 1 ? 1 : 0)].parameters[name] = parameter;
  }
  return groups;
}

// For a few test clips, the first caption and the three clips that it finds.
VTX_INLINE JsonArray example_queries(const xt::xtensor<float, 2>& scores, const RetrievalSplit& split,
                                     std::span<const Sample> samples, std::int64_t count) {
  JsonArray lines;
  count = std::min(count, std::ssize(samples));
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t own = i * std::ssize(samples) / count;
    const float* row = &scores(split.first_caption(own), 0);
    std::array<std::int64_t, 3> best{};
    const auto found = std::ranges::partial_sort_copy(std::views::iota(std::int64_t{0}, std::ssize(samples)),
                                                      best, [&](auto a, auto b) { return row[a] > row[b]; });
    lines.emplace_back(std::format("\"{}\"", samples[own].captions.front()));
    for (const std::int64_t clip : std::span(best.begin(), found.out)) {
      lines.emplace_back(std::format("  {} {:.3f}  {}  {}", clip == own ? "✓" : " ", row[clip],
                                     samples[clip].id, samples[clip].captions.back()));
    }
  }
  return lines;
}

VTX_INLINE RowResult run_retrieval_row(const RetrievalPolicies& policies, const RowContext& context) {
  const RetrievalOptions options = read_retrieval_options(context.settings);
  const auto visual = row_visual_tower(policies, context);
  const auto text = row_text_tower(policies, context);
  const std::string towers = visual->identity() + text->identity();
  if (options.freeze == Freeze::none) make_trainable(*visual);
  if (options.freeze != Freeze::both) make_trainable(*text);
  const bool aligned = !visual->space.empty() && visual->space == text->space;
  Retriever model({visual, text, policies.frames, policies.temporal, policies.similarity, options.max_words,
                   aligned ? 0 : options.projection_width},
                  Random{context.seed}.fork("model"));

  Problems problems;
  const auto prepare = [&](Split split) {
    return RetrievalSplit(model, context.dataset[split], context.cache, problems);
  };
  const RetrievalSplit train = prepare(Split::train), validation = prepare(Split::validation),
                       test = prepare(Split::test);
  problems.throw_if_any(context.dataset.name);

  RetrievalObjective objective = policies.objective;
  objective.batch_size = options.batch_size;
  objective.dropout = options.dropout;
  RetrievalTask task(model, train, validation, objective);
  AdamW optimizer(retrieval_groups(model, options), {.beta2 = 0.98, .epsilon = 1e-6});
  JsonObject details = fit_row(context, model, task, optimizer, "t2v_r1",
                               {.epochs = options.epochs,
                                .max_gradient_norm = options.max_gradient_norm,
                                .schedule = warmup_cosine(options.warmup),
                                .selection = select_by("t2v_r1"),
                                .identity = towers});
  model.language = context.dataset.language;
  save_retriever(model, context.folder / "model");

  const auto scores = test.scores();
  const RetrievalRanks ranks = rank_retrieval(scores, test.clip_of_caption());
  details["protocol"] = std::format("Test split: {}.", describe_queries(ranks));
  details["examples"] = example_queries(scores, test, context.dataset[Split::test], context.examples);
  details["t2v_ranks"] = JsonArray(ranks.t2v.begin(), ranks.t2v.end());
  details["v2t_ranks"] = JsonArray(ranks.v2t.begin(), ranks.v2t.end());
  return {
      .model = context.folder / "model", .metrics = policies.metrics(ranks), .details = std::move(details)};
}

}  // namespace detail

VTX_INLINE Row retrieval_row(std::string name, const RetrievalPolicies& policies,
                             const RetrievalOptions& defaults) {
  return {
      .name = std::move(name),
      .visual = std::string(policies.visual_checkpoint),
      .text = std::string(policies.text_checkpoint),
      .settings = to_json(defaults).as_object(),
      .check =
          [policies](const RowContext& context, Problems& problems) {
            detail::read_retrieval_options(context.settings);
            problems.collect([&] { detail::row_visual_tower(policies, context); });
            problems.collect([&] { detail::row_text_tower(policies, context); });
          },
      .run = [policies](const RowContext& context) { return detail::run_retrieval_row(policies, context); }};
}

}  // namespace vtx
