#include <limits>
#include <map>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/tagging.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/text/keywords.hpp>
#include <vtx/train/tagger_task.hpp>

namespace vtx {

VTX_INLINE KeywordCaptions keyword_captions(const RowContext& context, const std::string& language) {
  KeywordCaptions own{language, context.dataset[Split::train], context.dataset[Split::validation]};
  if (language == context.dataset.language) return own;
  try {
    Problems of_other_clips;  // the row's own clips are checked below
    const Dataset other = load_dataset({context.data_folder, language}, of_other_clips);
    std::map<std::string_view, const Sample*> by_id;
    for (const auto& samples : other.splits) {
      for (const Sample& sample : samples) by_id[sample.id] = &sample;
    }
    if (other.language != language) throw Error("no caption file is named for that language");
    for (auto* samples : {&own.train, &own.validation}) {
      for (Sample& sample : *samples) {
        if (!by_id.contains(sample.id)) throw Error("{} has none", sample.id);
        sample.captions = by_id.at(sample.id)->captions;
      }
    }
  } catch (const Error& failure) {
    throw Error(
        "the tagger's keywords need captions in '{}': {}. --set keywords=target takes them from the "
        "captions being learnt",
        language, failure.what());
  }
  return own;
}

VTX_INLINE std::shared_ptr<ConceptTagger> fit_tagger(const RowContext& context,
                                                     const KeywordCaptions& captions,
                                                     const at::Tensor& train_features,
                                                     const at::Tensor& validation_features,
                                                     const TaggerTraining& training) {
  ConceptTagger::Description description;
  std::vector<std::string> texts;
  for (const Sample& sample : captions.train) {
    description.fitted_ids.push_back(sample.id);
    texts.insert(texts.end(), sample.captions.begin(), sample.captions.end());
  }
  const Words& keywords = description.keywords =
      frequent_keywords(texts, captions.language, training.keyword_count);
  Random random = Random{context.seed}.fork("tagger");
  auto tagger = std::make_shared<ConceptTagger>(train_features.size(1), description,
                                                dtype_of(context.runtime.precision), random);
  const LabelledClips train{train_features, keyword_labels(captions.train, keywords)};
  const LabelledClips validation{validation_features, keyword_labels(captions.validation, keywords)};
  TaggerTask task(*tagger, train, validation);
  AdamW optimizer({{trainable_state_of(*tagger), training.learning_rate}});

  const TensorMap inputs{
      {"a", train.features}, {"b", train.labels}, {"c", validation.features}, {"d", validation.labels}};
  const std::string identity = fingerprint(context.identity + fingerprint(inputs));
  note("Fitting the tagger: {} keywords ({}) on {} clips", keywords.size(), captions.language,
       captions.train.size());
  const TrainState state = fit(*tagger, task, optimizer,
                               {.epochs = training.epochs,
                                .seed = random.next(),
                                .max_gradient_norm = std::numeric_limits<double>::infinity(),
                                .schedule = exponential_decay(1, 1),
                                .selection = select_by("loss"),
                                .checkpoint = checkpoint_path(context, identity),
                                .identity = identity,
                                .checkpoint_gap_s = 20,
                                .patience = 50});
  note("Kept the tagger's epoch {} of {}, with validation loss {:.2f}", state.best_epoch + 1, state.epoch,
       member<double>(state.history.at(state.best_epoch).validation, "loss"));
  return tagger;
}

}  // namespace vtx
