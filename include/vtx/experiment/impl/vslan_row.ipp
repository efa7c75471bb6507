#include <algorithm>
#include <array>
#include <format>
#include <numeric>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/experiment/vslan_row.hpp>
#include <vtx/text/caption_tags.hpp>

namespace vtx {

namespace detail {

VTX_INLINE VslanOptions read_vslan_options(const JsonObject& settings) {
  auto options = read_settings<VslanOptions>(settings);
  require_setting(settings, "epochs", 0, 1e5);
  require_setting(settings, "batch_size", 1, 1 << 16);
  require_setting(settings, "captions_together", 1, options.batch_size);
  for (const char* key : {"learning_rate", "tag_temperature"}) require_setting(settings, key, 0, 1e3);
  require_setting(settings, "max_gradient_norm", 1e-6, 1e12);
  for (const char* key : {"dropout", "plan_dropout"}) require_setting(settings, key, 0, 0.99);
  for (const char* key : {"width", "heads", "syntax_width", "tag_width", "latent_width"})
    require_setting(settings, key, 1, max_vslan_width);
  if (options.width % (4 * options.heads) != 0)
    throw UsageError("the setting width must be a multiple of 4 times heads, {}, not {}", 4 * options.heads,
                     options.width);
  require_setting(settings, "vocabulary_size", 1, 1 << 20);
  require_setting(settings, "max_words", 1, max_caption_tokens);
  require_setting(settings, "beams", 1, max_beams);
  if (options.diverse_captions != 0) require_setting(settings, "diverse_captions", 2, max_beams);
  return options;
}

// One run of a row.
class VslanRun {
 public:
  VslanRun(const std::vector<NamedStream>& streams, const CaptionPolicies& policies,
           const RowContext& context)
      : streams_(streams),
        policies_(policies),
        context_(context),
        options_(read_vslan_options(context.settings)) {}

  void check(Problems& problems) const {
    policies_.stages.check(context_.settings);
    problems.collect([&] { policies_.stages.check_reward(context_); });
    problems.collect([&] { open_streams(); });
    if (!options_.treebank.empty()) problems.collect([&] { train_tagger(); });
  }

  RowResult run() const {
    const VideoStreams streams = open_streams();
    const auto [train, validation, test] = read_splits(streams);
    const std::vector<std::string> captions = captions_of(context_.dataset[Split::train]);
    const CaptionTags tags = options_.treebank.empty()
                                 ? frequent_word_tags(captions, options_.max_words, stand_in_tags)
                                 : part_of_speech_tags(captions, options_.max_words, train_tagger());
    Words words = words_by_frequency(captions);
    words.resize(std::min<std::size_t>(words.size(), options_.vocabulary_size));

    VslanCaptioner captioner(
        streams, Vocabulary(std::move(words)),
        {.width = options_.width,
         .heads = options_.heads,
         .syntax = {std::ssize(tags.names), options_.syntax_width, options_.tag_width, options_.latent_width,
                    options_.max_words + 1, options_.tag_temperature, options_.plan_dropout}},
        dtype_of(context_.runtime.precision), Random{context_.seed}.fork("model"));
    captioner.network().to(context_.runtime.device);
    captioner.language = context_.dataset.language;
    captioner.rules.max_tokens = options_.max_words;
    captioner.beams = options_.beams;
    captioner.scale_on(train);

    auto clips = CaptionedClips::of(captioner, context_.dataset[Split::train], captioner.scaled(train));
    clips.tags = index_tensor(tags.ids, clips.captions.rows);
    JsonObject details = train_network(captioner, clips, train, captioner.scaled(validation));
    details["tags"] = to_json(tags.names);
    details["departures"] = "This VSLAN is a reconstruction without the authors' code or features.";
    if (options_.treebank.empty()) {
      add_row_warning(details, std::format("the {} commonest words stood in for parts of speech; --set "
                                           "treebank=FILE.conllu trains a tagger",
                                           stand_in_tags));
    }
    captioner.save(context_.folder / "model");
    record_training_clips(context_.folder / "model", context_.dataset[Split::train]);
    return score(captioner, captioner.scaled(test), std::move(details));
  }

 private:
  static constexpr int stand_in_tags = 30;

  // --visual replaces the recipe's towers in the order of their first streams, the last name all that remain.
  std::vector<StreamSource> tower_sources() const {
    std::vector<std::string> chosen;
    boost::split(chosen, context_.visual, boost::is_any_of(","));
    std::vector<std::string_view> towers;
    std::vector<StreamSource> sources;
    for (const NamedStream& stream : streams_) {
      if (!std::ranges::contains(towers, stream.checkpoint)) towers.push_back(stream.checkpoint);
      const std::size_t number = std::ranges::find(towers, stream.checkpoint) - towers.begin();
      const std::string name = chosen[std::min(number, chosen.size() - 1)];
      const auto open = [this, name, &stream] {
        return load_row_tower("visual", name, load_visual_tower, stream.checkpoint, stream.load,
                              context_.runtime);
      };
      sources.push_back({name.empty() ? std::string(stream.checkpoint) : name, open, stream.view});
    }
    return sources;
  }

  // Imported features replace the recipe's streams, but follow those of towers that the user names.
  VideoStreams open_streams() const {
    const std::vector<Path>& files = context_.sources.visual_features;
    std::vector<StreamSource> all, stacked;
    if (files.empty() || !context_.visual.empty()) all = tower_sources();
    for (const Path& file : files)
      all.push_back({file.string(), [&] { return std::make_shared<ImportedTower>(file, context_.runtime); }});
    for (const int number : options_.streams) {
      if (number < 1 || number > std::ssize(all))
        throw UsageError("a row stacks stream {}, but the streams are numbered 1 to {}; choose other --rows",
                         number, all.size());
      stacked.push_back(all[number - 1]);
    }
    return {stacked.empty() ? all : stacked, context_.frames.value_or(policies_.frames)};
  }

  Tagger train_tagger() const { return Tagger::train(read_conllu(options_.treebank, Clitics::attached)); }

  std::array<ClipStreams, 3> read_splits(const VideoStreams& streams) const {
    Problems problems;
    std::array<ClipStreams, 3> splits;
    for (const Split split : all_splits)
      splits.at(std::to_underlying(split)) = {
          streams.read(context_.dataset[split], context_.cache, problems)};
    problems.throw_if_any(context_.dataset.name);
    std::vector<at::Tensor> means;
    for (const Ragged& stream : splits.front().streams) means.push_back(stream.means());
    require_varied_features(at::cat(means, 1));
    return splits;
  }

  JsonObject train_network(VslanCaptioner& captioner, const CaptionedClips& train,
                           const ClipStreams& unscaled, const ClipStreams& validation) const {
    CaptionPolicies policies = policies_;
    policies.objective.teacher_epochs = options_.epochs;
    policies.objective.batch_size = options_.batch_size;
    policies.objective.captions_together = options_.captions_together;
    policies.objective.dropout = options_.dropout;
    TensorMap given{{"tags", train.tags}};
    for (const Ragged& stream : unscaled.streams) given[std::to_string(given.size())] = stream.first_rows();
    AdamW optimizer({{trainable_state_of(captioner.network()), options_.learning_rate}});
    return fit_captioner(context_, captioner, train, validation, policies, optimizer,
                         {.epochs = options_.epochs,
                          .max_gradient_norm = options_.max_gradient_norm,
                          .schedule = options_.anneal ? warmup_cosine(0.03) : exponential_decay(1, 1),
                          .selection = options_.anneal ? latest_unless_collapsed : select_by("cider_d"),
                          .identity = fingerprint(given)});
  }

  RowResult score(const Captioner& captioner, const ClipStreams& clips, JsonObject details) const {
    const std::vector<Sample>& samples = context_.dataset[Split::test];
    RowResult result = score_captioner(captioner, clips, samples, policies_.scorer(references_of(samples)),
                                       context_.examples, std::move(details));
    if (options_.diverse_captions > 0)
      add_caption_diversity(result, captioner, clips, samples, options_.diverse_captions);
    result.model = context_.folder / "model";
    return result;
  }

  const std::vector<NamedStream>& streams_;
  const CaptionPolicies& policies_;
  const RowContext& context_;
  VslanOptions options_;
};

}  // namespace detail

VTX_INLINE Row vslan_row(std::string name, const std::vector<NamedStream>& streams,
                         const CaptionPolicies& policies, const VslanOptions& defaults) {
  return {
      .name = std::move(name),
      .settings = policies.stages.with_settings(to_json(defaults).as_object()),
      .check = [=](const RowContext& context,
                   Problems& problems) { detail::VslanRun(streams, policies, context).check(problems); },
      .run = [=](const RowContext& context) { return detail::VslanRun(streams, policies, context).run(); },
      .takes_features = true};
}

}  // namespace vtx
