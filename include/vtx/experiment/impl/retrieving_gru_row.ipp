#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/encoders/word_embeddings.hpp>
#include <vtx/experiment/other_languages.hpp>
#include <vtx/experiment/retrieving_gru_row.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>

namespace vtx {
namespace detail {

VTX_INLINE RetrievingGruOptions read_retrieving_gru_options(const JsonObject& settings) {
  auto options = read_settings<RetrievingGruOptions>(settings);
  require_word_network_settings(settings);
  for (const char* key : {"ridge", "smoothing"}) require_setting(settings, key, 1e-3, 1e3);
  require_setting(settings, "retrieval_weight", 0, 10);
  require_setting(settings, "word_width", 1, 1 << 12);
  return options;
}

// The clips of a split that have captions in one language.
struct LanguageSplit {
  std::vector<Sample> samples;
  at::Tensor features;
};

// One run of a row.
class RetrievingGruRun {
 public:
  RetrievingGruRun(const RetrievingGruTowers& towers, const CaptionPolicies& policies,
                   const RowContext& context)
      : towers_(towers),
        policies_(policies),
        context_(context),
        options_(read_retrieving_gru_options(context.settings)) {}

  void check(Problems& problems) const {
    policies_.stages.check(context_.settings);
    problems.collect([&] { open_visual(); });
    problems.collect([&] { text_tower(); });
    if (const auto clips = std::ssize(context_.dataset[Split::train]); clips > KernelRidge::max_examples)
      problems.add(std::format("a retrieving captioner takes at most {} training clips, not {}; try --limit",
                               KernelRidge::max_examples, clips));
  }

  RowResult run() const {
    const std::string& language = context_.dataset.language;
    FusedVisual visual = open_visual();
    const auto train = by_language(visual, Split::train), test = by_language(visual, Split::test);
    require_varied_features(train.at(language).features);
    RetrievingGruCaptioner captioner = make_captioner(std::move(visual), train);
    captioner.network().to(context_.runtime.device);
    captioner.require_unseen(context_.dataset[Split::validation]);
    captioner.require_unseen(context_.dataset[Split::test]);
    const JsonObject details = train_network(captioner, train);
    captioner.save(context_.folder / "model");

    const auto score = [&](const std::string& name, const JsonObject& so_far) {
      const auto& [samples, features] = test.at(name);
      captioner.choose_language(name);
      return score_captioner(captioner, captioner.streams_of(features), samples,
                             policies_.scorer(references_of(samples)), context_.examples, so_far);
    };
    RowResult result = score(language, details);
    add_caption_comparisons(result, context_.dataset);
    for (const std::string& name : captioner.languages()) {
      if (name == language || !test.contains(name)) continue;
      const RowResult other = score(name, {});
      for (const auto& [key, value] : other.metrics)
        result.metrics[std::format("{}_{}", name, std::string_view(key))] = value;
      result.details[name + "_captions"] = other.details.at("captions");
    }
    result.model = context_.folder / "model";
    return result;
  }

 private:
  using Languages = std::map<std::string, LanguageSplit>;

  FusedVisual open_visual() const {
    return {towers_.visual, context_.visual, context_.frames.value_or(policies_.frames), context_.runtime};
  }

  std::shared_ptr<TextTower> text_tower() const {
    return load_row_tower("text", context_.text, load_text_tower, towers_.text.checkpoint, towers_.text.load,
                          context_.runtime);
  }

  Languages by_language(const FusedVisual& visual, Split split) const {
    Problems problems;
    const at::Tensor features = visual.embed(context_.dataset[split], context_.cache, problems);
    problems.throw_if_any(context_.dataset.name);
    std::set<std::string> names{context_.dataset.language};
    for (const std::string& name : whitespace_words(options_.languages)) names.insert(language_code(name));
    Languages found;
    for (const std::string& name : names) {
      std::vector<Sample> samples = captioned_in(context_, name, context_.dataset[split]);
      std::vector<std::int64_t> rows;
      for (std::int64_t row = 0; row < std::ssize(samples); ++row) {
        if (!samples[row].captions.empty()) rows.push_back(row);
      }
      std::erase_if(samples, [](const Sample& sample) { return sample.captions.empty(); });
      if (rows.size() < context_.dataset[split].size())
        note("{} of {} {} clips have captions in '{}'", rows.size(), context_.dataset[split].size(),
             name_of(split), name);
      if (!rows.empty())
        found[name] = {std::move(samples), features.index_select(0, index_tensor(rows, features))};
    }
    return found;
  }

  // In a small set most words are rare, and sentences without them would say nothing.
  Vocabulary vocabulary_of(const Languages& train) const {
    std::vector<std::string> captions;
    for (const auto& [name, split] : train)
      std::ranges::move(captions_of(split.samples), std::back_inserter(captions));
    const Words frequent = words_by_frequency(captions, options_.min_count);
    const std::set<std::string_view> known(frequent.begin(), frequent.end());
    std::int64_t all = 0, unknown = 0;
    for (const std::string& caption : captions) {
      for (const std::string& word : caption_words(caption)) {
        ++all;
        unknown += known.contains(word) ? 0 : 1;
      }
    }
    return Vocabulary(10 * unknown < all ? frequent : words_by_frequency(captions));
  }

  RetrievingGruCaptioner make_captioner(FusedVisual visual, const Languages& train) const {
    RetrievingGruParts parts{.visual = std::move(visual),
                             .vocabulary = vocabulary_of(train),
                             .hidden_width = options_.hidden_width,
                             .factor_width = options_.factor_width,
                             .retrieval_weight = options_.retrieval_weight,
                             .smoothing = options_.smoothing};
    parts.word_vectors =
        word_embeddings(parts.vocabulary, *text_tower(), context_.cache, options_.word_width);
    for (const Sample& sample : context_.dataset[Split::train]) parts.fitted_ids.push_back(sample.id);
    CaptionCorpus corpus;
    for (const auto& [name, split] : train) corpus[name] = caption_lists(split.samples);
    return {std::move(parts), std::move(corpus), dtype_of(context_.runtime.precision),
            Random{context_.seed}.fork("model")};
  }

  JsonObject train_network(RetrievingGruCaptioner& captioner, const Languages& train) const {
    constexpr std::int64_t least_updates = 50, least_batch = 4;
    captioner.rules.max_tokens = options_.max_words;
    captioner.beams = options_.beams;
    CaptionedClips clips;
    for (const auto& [name, split] : train) {
      captioner.choose_language(name);
      const auto own =
          CaptionedClips::of(captioner, split.samples, captioner.memorise(split.features, options_.ridge));
      if (clips.texts.empty()) {
        clips = own;
      } else {
        clips.append(own);
      }
    }
    captioner.choose_language(context_.dataset.language);

    CaptionPolicies policies = policies_;
    policies.objective.batch_size = static_cast<int>(std::min<std::int64_t>(
        options_.batch_size, std::max(clips.captions.size() / least_updates, least_batch)));
    policies.objective.dropout = options_.dropout;
    policies.objective.teacher_epochs = options_.epochs;
    AdamW optimizer({{trainable_state_of(captioner.network()), options_.learning_rate}});
    return fit_captioner(
        context_, captioner, clips, captioner.read(context_.dataset[Split::validation], context_.cache),
        policies, optimizer,
        {.epochs = options_.epochs,
         .schedule = warmup_cosine(0.03),
         .selection = latest_unless_collapsed,
         .identity = fingerprint(TensorMap{{"visual", train.at(context_.dataset.language).features}})});
  }

  const RetrievingGruTowers& towers_;
  const CaptionPolicies& policies_;
  const RowContext& context_;
  RetrievingGruOptions options_;
};

}  // namespace detail

VTX_INLINE Row retrieving_gru_row(std::string name, const RetrievingGruTowers& towers,
                                  const CaptionPolicies& policies, const RetrievingGruOptions& defaults) {
  JsonObject settings = policies.stages.with_settings(to_json(defaults).as_object());
  // So that --set gives no second language to a row that is there to show its absence.
  if (defaults.languages.empty()) settings.stable_erase("languages");
  return {.name = std::move(name),
          .text = std::string(towers.text.checkpoint),
          .settings = std::move(settings),
          .check =
              [=](const RowContext& context, Problems& problems) {
                detail::RetrievingGruRun(towers, policies, context).check(problems);
              },
          .run =
              [=](const RowContext& context) {
                return detail::RetrievingGruRun(towers, policies, context).run();
              }};
}

}  // namespace vtx
