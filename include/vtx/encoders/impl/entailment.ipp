#include <algorithm>
#include <array>

#include <ATen/ATen.h>
#include <boost/algorithm/string/predicate.hpp>

#include <vtx/encoders/bert_text.hpp>
#include <vtx/encoders/classifier.hpp>
#include <vtx/encoders/entailment.hpp>

namespace vtx {

namespace detail {

// How a family joins two texts, and classifies its first token.
struct PairFamily {
  std::string_view model_type;
  const char *hidden, *labels;
  kernels::Activation activation;
  bool doubles_separator, marks_second_text;
};

inline constexpr std::array<PairFamily, 4> pair_families{
    {{"bert", "pooler.dense", "classifier", kernels::Activation::tanh, false, true},
     {"distilbert", "pre_classifier", "classifier", kernels::Activation::relu, false, false},
     {"roberta", "classifier.dense", "classifier.out_proj", kernels::Activation::tanh, true, false},
     {"xlm-roberta", "classifier.dense", "classifier.out_proj", kernels::Activation::tanh, true, false}}};

VTX_INLINE PairFamily pair_family(const std::string& model_type) {
  const auto found = std::ranges::find(pair_families, model_type, &PairFamily::model_type);
  if (found == pair_families.end())
    throw Error("its model type is '{}', not bert, distilbert, roberta or xlm-roberta", model_type);
  return *found;
}

}  // namespace detail

struct EntailmentModel::Parts {
  detail::PairFamily family;
  std::shared_ptr<BertText> text;
  std::shared_ptr<Linear> hidden;
  std::shared_ptr<const Classifier> classifier;
  std::int64_t label;
  at::Tensor type_shifts;  // [2, width]: from the first text's token type to each text's

  Parts(TowerSource& source, Runtime runtime) : family(detail::pair_family(source.model_type())) {
    const auto weights = source.weights();
    text = std::make_shared<BertText>(source, *weights, source.tokenizer());
    const std::int64_t width = text->shape.width;
    classifier = Classifier::find(*weights, family.labels, width, source.config());
    if (!classifier) throw Error("it has no {}.weight, so it classifies nothing", family.labels);
    const std::vector<std::string>& labels = classifier->labels();
    label =
        std::ranges::find_if(labels, [](const auto& name) { return boost::iequals(name, "entailment"); }) -
        labels.begin();
    if (label == std::ssize(labels))
      throw Error(R"(no label in its config.json is "entailment"; name that one under "id2label")");
    hidden = std::make_shared<Linear>(*weights, family.hidden, width, width);
    const at::Tensor types = family.marks_second_text
                                 ? weights->take("embeddings.token_type_embeddings.weight", {2, width})
                                 : at::zeros({2, width});
    weights->finish();
    type_shifts = (types - types[0]).to(runtime.device);
    text->run_on(runtime);
  }
};

VTX_INLINE EntailmentModel::EntailmentModel(TowerSource source, Runtime runtime) {
  try {
    parts_ = std::make_shared<const Parts>(source, runtime);
  } catch (const Error& failure) {
    throw Error("cannot load {} as an entailment model: {}", source.repository().name(), failure.what());
  }
}

VTX_INLINE std::vector<double> EntailmentModel::probabilities(std::span<const std::string> premises,
                                                              std::string_view hypothesis) const {
  if (premises.empty()) return {};
  const auto& [family, text, hidden, classifier, label, type_shifts] = *parts_;
  const int limit = text->max_tokens / 2;
  std::vector<std::int32_t> second = text->tokenizer.encode(hypothesis, limit);
  if (family.doubles_separator) {
    second.front() = second.back();
  } else {
    second.erase(second.begin());
  }
  Ragged pairs;
  std::vector<std::int64_t> ids, types;
  for (const std::string& premise : premises) {
    std::ranges::copy(text->tokenizer.encode(premise, limit), std::back_inserter(ids));
    types.resize(ids.size(), 0);
    std::ranges::copy(second, std::back_inserter(ids));
    types.resize(ids.size(), 1);
    pairs.offsets.push_back(std::ssize(ids));
  }
  const at::NoGradGuard no_gradients;
  pairs.rows = index_tensor(ids, type_shifts);
  const at::Tensor firsts =
      text->first_states(pairs, type_shifts.index_select(0, index_tensor(types, type_shifts))).cpu();
  const at::Tensor found =
      classifier->probabilities(hidden->forward(firsts, {.activation = family.activation}))
          .select(1, label)
          .contiguous();
  return {found.const_data_ptr<float>(), found.const_data_ptr<float>() + found.numel()};
}

}  // namespace vtx
