#include <limits>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/experiment/other_languages.hpp>
#include <vtx/experiment/tagging.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/text/keywords.hpp>
#include <vtx/train/tagger_task.hpp>

namespace vtx {

VTX_INLINE KeywordCaptions keyword_captions(const RowContext& context, const std::string& language) {
  KeywordCaptions own{language, captioned_in(context, language, context.dataset[Split::train]),
                      captioned_in(context, language, context.dataset[Split::validation])};
  for (const auto* samples : {&own.train, &own.validation}) {
    for (const Sample& sample : *samples) {
      if (!sample.captions.empty()) continue;
      throw Error(
          "the tagger's keywords need captions in '{}', and {} has none. --set keywords=target takes them "
          "from the captions being learnt",
          language, sample.id);
    }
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
  tagger->to(context.runtime.device);
  const LabelledClips train{train_features, keyword_labels(captions.train, keywords)};
  const LabelledClips validation{validation_features, keyword_labels(captions.validation, keywords)};
  TaggerTask task(*tagger, train, validation);
  AdamW optimizer({{trainable_state_of(*tagger), training.learning_rate}});

  const TensorMap inputs{
      {"a", train.features}, {"b", train.labels}, {"c", validation.features}, {"d", validation.labels}};
  const std::string identity = fingerprint(context.identity + fingerprint(inputs));
  note("Fitting the tagger: {} keywords ({}) on {} clips", keywords.size(), captions.language,
       captions.train.size());
  // Its thousands of small updates would take longer to exchange than to compute.
  const std::string divergence = from_first_rank([&]() -> std::string {
    try {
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
      return "";
    } catch (const Diverged& failure) {
      return failure.what();
    }
  });
  if (!divergence.empty()) throw Diverged("{}", divergence);
  for (const auto& [name, tensor] : state_of(*tagger)) copy_from_first_rank(tensor);
  return tagger;
}

}  // namespace vtx
