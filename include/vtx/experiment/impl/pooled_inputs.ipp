#include <algorithm>
#include <format>
#include <utility>

#include <ATen/ATen.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <vtx/cluster/collectives.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/word_embeddings.hpp>
#include <vtx/experiment/pooled_inputs.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/tagging.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/text/keywords.hpp>
#include <vtx/train/tagger_task.hpp>

namespace vtx {

VTX_INLINE Row PooledRecipe::row(std::string name, JsonObject settings) const {
  if (tags.count() > 0) {
    const JsonObject own = to_json(TagOptions()).as_object();
    settings.insert(own.begin(), own.end());
  }
  return {.name = std::move(name),
          .visual = std::string(visual.front().checkpoint),
          .text = std::string(text.checkpoint),
          .settings = std::move(settings),
          .takes_sources = true};
}

VTX_INLINE void PooledInputs::check(Problems& problems) const {
  const InputSources& given = context_.sources;
  if (!given.semantic_features.empty()) throw UsageError("this model reads no --semantic-features");
  if (recipe_.tags.count() > 0) {
    for (const char* key : {"tag_words", "neighbours", "tagger_epochs"})
      require_setting(context_.settings, key, 1, 1 << 16);
    require_setting(context_.settings, "tagger_learning_rate", 0, 1e3);
  }
  problems.collect([&] {
    if (std::ranges::all_of(sources().class_labels(), &std::string::empty) && recipe_.tags.classifier) {
      throw Error(
          "classifier tags need a visual tower with named classes; add one with --set classifier=NAME");
    }
  });
  if (given.word_vectors.empty() || recipe_.tags.classifier) problems.collect([&] { text_tower(); });
  if (!given.word_vectors.empty() && !is_regular_file(given.word_vectors))
    problems.add(std::format("--word-vectors: there is no file {}", given.word_vectors.string()));
}

VTX_INLINE PooledSources PooledInputs::sources() const {
  const InputSources& given = context_.sources;
  const FrameSampling frames = context_.frames.value_or(recipe_.frames);
  std::vector<std::string> names;
  if (!context_.visual.empty()) {
    boost::split(names, context_.visual, boost::is_any_of(","));
  } else if (given.visual_features.empty()) {
    for (const auto& tower : recipe_.visual) names.emplace_back(tower.checkpoint);
  }
  PooledSources all;
  for (std::size_t i = 0; i < names.size() && i < recipe_.visual.size(); ++i) {
    if (names[i].empty()) throw UsageError("this experiment needs --visual NAME");
    all.sources.emplace_back(VideoFeatureOptions{names[i]}, frames,
                             recipe_.visual[i].runtime(context_.runtime));
  }
  if (!given.motion.empty())
    all.sources.emplace_back(VideoFeatureOptions{.motion = given.motion}, frames, context_.runtime);
  for (const Path& file : given.visual_features)
    all.sources.emplace_back(VideoFeatureOptions{.imported_visual = {file}}, frames, context_.runtime);
  if (const auto name = read_settings<TagOptions>(context_.settings).classifier;
      !name.empty() && recipe_.tags.classifier)
    all.classifiers.emplace_back(VideoFeatureOptions{name}, frames, context_.runtime);
  return all;
}

VTX_INLINE SourceFeatures PooledInputs::features(const PooledSources& sources, Split split) const {
  Problems problems;
  SourceFeatures all = sources.extract(context_.dataset[split], context_.cache, problems);
  problems.throw_if_any(context_.dataset.name);
  return all;
}

VTX_INLINE std::shared_ptr<TextTower> PooledInputs::text_tower() const {
  return load_row_tower("text", context_.text, load_text_tower, recipe_.text.checkpoint, recipe_.text.load,
                        context_.runtime);
}

VTX_INLINE at::Tensor PooledInputs::word_vectors(const Vocabulary& vocabulary, std::int64_t width) const {
  const Path& file = context_.sources.word_vectors;
  return file.empty() ? word_embeddings(vocabulary, *text_tower(), context_.cache, width)
                      : word_embeddings(vocabulary, file);
}

VTX_INLINE at::Tensor PooledInputs::words_of_classes(const std::vector<std::string>& labels,
                                                     const Words& words) const {
  const auto tower = text_tower();
  // Each list is centred on its own mean, which takes out what its language and style have in common.
  const auto directions = [&](std::span<const std::string> texts) {
    const at::Tensor vectors =
        unit_length(encode_texts(*tower, texts, FusedText::max_tokens, context_.cache).whole);
    return unit_length(vectors - vectors.mean(0));
  };
  std::vector<std::string> names;
  std::vector<std::int64_t> named;
  for (std::int64_t i = 0; i < std::ssize(labels); ++i) {
    if (labels[i].empty()) continue;
    names.push_back(labels[i].substr(0, labels[i].find(',')));  // ImageNet's list synonyms
    named.push_back(i);
  }
  const at::Tensor classes = directions(names), nearest = classes.mm(directions(words).t()).argmax(1).cpu();
  at::Tensor all = at::full({std::ssize(labels)}, -1, at::kLong).index_copy_(0, at::tensor(named), nearest);
  copy_from_first_rank(all);
  return all;
}

VTX_INLINE std::shared_ptr<VideoTags> PooledInputs::fit_tags(const PooledSources& sources,
                                                             const SourceFeatures& train,
                                                             const SourceFeatures& validation) const {
  const TagSources wanted = recipe_.tags;
  if (wanted.count() == 0) return nullptr;
  const auto options = read_settings<TagOptions>(context_.settings);
  const Dataset& dataset = context_.dataset;
  const auto& samples = dataset[Split::train];
  VideoTags::Description description{
      frequent_keywords(captions_of(samples), dataset.language, options.tag_words), wanted,
      options.neighbours};
  if (wanted.concepts || wanted.neighbours) {
    for (const Sample& sample : samples) description.fitted_ids.push_back(sample.id);
  }
  VideoTags::Parts parts{.clips = train.joined(), .labels = keyword_labels(samples, description.words)};
  if (wanted.classifier) parts.word_of_class = words_of_classes(sources.class_labels(), description.words);
  if (wanted.concepts) {
    // Rows that differ in other settings then share the tagger.
    const TaggerTraining training{options.tag_words, options.tagger_epochs, options.tagger_learning_rate};
    RowContext shared = context_;
    shared.identity = fingerprint(format_json(JsonArray{context_.seed, to_json(training)}));
    parts.tagger = fit_tagger(shared, keyword_captions(context_, dataset.language), parts.clips,
                              validation.joined(), training);
  }
  return std::make_shared<VideoTags>(std::move(description), std::move(parts));
}

}  // namespace vtx
