#include <algorithm>
#include <iterator>
#include <set>

#include <vtx/core/progress.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/encoders/imported_tower.hpp>
#include <vtx/experiment/aligned_row.hpp>
#include <vtx/experiment/noisy_captions.hpp>
#include <vtx/experiment/retrieval_result.hpp>
#include <vtx/experiment/row_towers.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/source_captions.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {
namespace detail {

VTX_INLINE AlignedOptions read_aligned_options(const JsonObject& settings) {
  const auto options = read_settings<AlignedOptions>(settings);
  require_setting(settings, "beta", 0, 1e3);
  require_setting(settings, "concepts", 0, 1);
  require_setting(settings, "words", 0, 1 - options.concepts);
  require_setting(settings, "width", 1, 1 << 12);
  require_setting(settings, "clip_ridge", 1e-3, 1e6);
  require_setting(settings, "text_ridge", 1e-3, 1e6);
  require_setting(settings, "tokens", 0, 1 << 14);
  return options;
}

struct ParallelText {
  std::vector<std::string> sources, targets;
};

// Without whatever has the id or the words of a validation or test caption.
VTX_INLINE ParallelText read_parallel_text(const RowContext& context, const SourceText& files) {
  if (files.parallel_source.empty() != files.parallel_target.empty())
    throw UsageError("the settings parallel_source and parallel_target go together");
  ParallelText text;
  if (files.parallel_source.empty()) return text;
  const auto video_of = [](const std::string& id) {
    return msvd::resolve_alias(id.substr(0, id.rfind('@')));
  };
  std::set<std::string> held_ids;
  std::set<Words> held_sentences;
  for (const Split split : {Split::validation, Split::test}) {
    const auto& samples = context.dataset[split];
    for (const auto& language : {samples, SourceCaptions(context, files.source_language, samples).samples}) {
      for (const std::string& caption : captions_of(language)) held_sentences.insert(caption_words(caption));
    }
    for (const Sample& sample : samples) held_ids.insert(video_of(sample.id));
  }
  auto sources = group_by_id(read_captions(files.parallel_source));
  for (const auto& [id, targets] : group_by_id(read_captions(files.parallel_target))) {
    if (sources[id].size() != targets.size()) {
      throw Error("{} has {} sentences for '{}' and {} has {}; parallel files have the same ones in order",
                  files.parallel_target, targets.size(), id, files.parallel_source, sources[id].size());
    }
    for (std::size_t i = 0; i < targets.size() && !held_ids.contains(video_of(id)); ++i) {
      if (held_sentences.contains(caption_words(targets[i])) ||
          held_sentences.contains(caption_words(sources[id][i])))
        continue;
      text.sources.push_back(sources[id][i]);
      text.targets.push_back(targets[i]);
    }
  }
  return text;
}

// The row's own captions, then their sources, then the further parallel text.
VTX_INLINE AlignedCorpus gather_corpus(const RowContext& context, const FusedText& towers,
                                       const AlignedOptions& options, const SourceText& source,
                                       JsonObject& details) {
  const auto embed = [&](std::span<const std::string> texts) { return towers.embed(texts, context.cache); };
  AlignedCorpus corpus;
  std::vector<at::Tensor> vectors, owners, sources;
  const auto add = [&](const std::vector<std::string>& texts, at::Tensor clips, at::Tensor translates) {
    if (texts.empty()) return;
    corpus.sentences.insert(corpus.sentences.end(), texts.begin(), texts.end());
    vectors.push_back(embed(texts));
    owners.push_back(std::move(clips));
    sources.push_back(std::move(translates));
  };
  const auto next_rows = [&](std::size_t count) {
    return at::arange(static_cast<std::int64_t>(count)) + std::ssize(corpus.sentences);
  };

  const auto& samples = context.dataset[Split::train];
  const SourceCaptions originals(context, options.bilingual || options.distil ? source.source_language : "",
                                 samples);
  corpus.own_captions = static_cast<std::int64_t>(count_captions(samples));
  const at::Tensor pairs = at::tensor(originals.indices);
  add(captions_of(samples), at::tensor(caption_owners(samples)),
      at::where(pairs < 0, pairs, pairs + corpus.own_captions));
  add(captions_of(originals.samples), at::tensor(caption_owners(originals.samples)),
      next_rows(count_captions(originals.samples)));
  if (options.distil) {
    const ParallelText further = read_parallel_text(context, source);
    const at::Tensor rows = next_rows(further.sources.size()), no_clips = at::full_like(rows, -1);
    add(further.sources, no_clips, rows);
    add(further.targets, no_clips, rows);
    details["parallel_sentences"] = (pairs >= 0).sum().item<std::int64_t>() + rows.size(0);
  }

  corpus.vectors = at::cat(vectors);
  corpus.owners = at::cat(owners);
  corpus.sources = at::cat(sources);
  corpus.weights = at::ones({corpus.vectors.size(0)});
  if (options.robust) {
    corpus.weights.slice(0, 0, corpus.own_captions) =
        weigh_captions(context, embed, source.source_language, details);
  }
  return corpus;
}

// Each --visual-features stands for one tower.
VTX_INLINE FusedVisual open_aligned_visual(const AlignedRecipe& recipe, const RowContext& context) {
  std::vector<NamedTower<VisualTower>> imported;
  for (const Path& features : context.sources.visual_features) {
    if (!context.visual.empty()) throw UsageError("give either --visual or --visual-features");
    imported.push_back({".", [&features](const Repository& /*none*/, Runtime runtime) {
                          return std::make_shared<ImportedTower>(features, runtime);
                        }});
  }
  return {imported.empty() ? recipe.visual : imported, context.visual, context.frames.value_or(recipe.frames),
          context.runtime};
}

template <class Towers>
std::string describe_fused(const Towers& fused) {
  std::string names;
  for (const auto& tower : fused.towers()) names += (names.empty() ? "" : ",") + describe_tower(*tower);
  return names;
}

VTX_INLINE RowResult run_aligned_row(const AlignedRecipe& recipe, const RowContext& context) {
  const AlignedOptions options = read_aligned_options(context.settings);
  const auto source = read_settings<SourceText>(context.settings);
  AlignedRetriever model(open_aligned_visual(recipe, context),
                         FusedText(recipe.text, context.text, context.runtime));
  model.language = context.dataset.language;
  Problems problems;
  const at::Tensor clips = model.clip_features(context.dataset[Split::train], context.cache, problems);
  problems.throw_if_any(context.dataset.name);
  JsonObject details{
      {"towers", {{"visual", describe_fused(model.visual)}, {"text", describe_fused(model.text)}}}};
  const AlignedCorpus corpus = gather_corpus(context, model.text, options, source, details);
  const Stopwatch watch;
  fit_aligned(model, clips, corpus, options, context.cache);
  details["training_s"] = watch.seconds();
  model.save(context.folder / "model");
  record_training_clips(context.folder / "model", context.dataset[Split::train]);

  const auto figures = [&](std::span<const Sample> samples) {
    return StandardRetrievalMetrics::evaluate(
        rank_retrieval(score_samples(model, samples, context.cache), caption_owners(samples)));
  };
  record_validation(details, "t2v_r1", figures(context.dataset[Split::validation]));
  const auto& test = context.dataset[Split::test];
  RowResult result = retrieval_result(score_samples(model, test, context.cache), test, recipe.metrics,
                                      context.examples, std::move(details));
  result.model = context.folder / "model";
  if (const auto originals = SourceCaptions(context, source.source_language, test).samples;
      count_captions(originals) > 0) {
    result.metrics[language_code(source.source_language) + "_t2v_r1"] = figures(originals).at("t2v_r1");
  }
  return result;
}

}  // namespace detail

VTX_INLINE Row aligned_row(std::string name, const AlignedRecipe& recipe) {
  JsonObject settings = to_json(recipe.options).as_object();
  const JsonObject source = to_json(SourceText()).as_object();
  settings.insert(source.begin(), source.end());
  return {.name = std::move(name),
          .visual = std::string(recipe.visual.front().checkpoint),
          .text = std::string(recipe.text.front().checkpoint),
          .settings = std::move(settings),
          .check =
              [recipe](const RowContext& context, Problems& problems) {
                detail::read_aligned_options(context.settings);
                problems.collect([&] {
                  detail::read_parallel_text(context, read_settings<SourceText>(context.settings));
                });
                problems.collect([&] { return detail::open_aligned_visual(recipe, context); });
                problems.collect([&] { return FusedText(recipe.text, context.text, context.runtime); });
              },
          .run = [recipe](const RowContext& context) { return detail::run_aligned_row(recipe, context); },
          .takes_features = true,
          .uses_seed = false};
}

}  // namespace vtx
