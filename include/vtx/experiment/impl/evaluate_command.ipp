#include <array>
#include <functional>
#include <iostream>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/experiment/caption_row.hpp>
#include <vtx/experiment/evaluate_command.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/experiment/results_table.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/metrics/inverted_rank.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/concept_model.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

struct EvaluateRequest {
  Path model, captions_file;
  DatasetOptions data;
  Split split = Split::test;
  FrameSampling frames;  // of the concepts model
  RuntimeOptions runtime;
  CaptionMetricOptions metrics;
  std::optional<int> count;
  bool other_clips = false, json = false;
};

VTX_INLINE EvaluateRequest parse_evaluate_request(Arguments arguments) {
  EvaluateRequest request;
  std::string split = "test", frames;
  CommandLine line("vtx evaluate --model M --data DIR", "Scores a saved model on one split of a dataset.");
  line.required("model", request.model, "Model folder, as an experiment saves it, or `concepts`")
      .required("data", request.data.folder, "Dataset folder")
      .option("language", request.data.language, "Language of the captions; by default the model's own")
      .option("split", split, "train, validation or test")
      .option("limit", request.data.limit, "Use the clips that an experiment's --limit would")
      .flag("skip-damaged", request.data.skip_damaged, "Leave out missing and damaged videos, and count them")
      .option("frames", frames, "Concepts: another frame sampler, such as uniform:4")
      .option("save-captions", request.captions_file,
              "Captioning: write each clip's caption to a new JSON file")
      .option("count", request.count, "Captioning: also score the diversity of so many captions of each clip")
      .option("meteor-data", request.metrics.meteor_data, "Captioning: folder of METEOR 1.5 or pycocoevalcap")
      .flag("other-clips", request.other_clips, "These clips only share ids with the training clips");
  request.runtime.add_to(line);
  line.flag("json", request.json, "Print the metrics as JSON").parse(arguments);
  request.split = parse_split(split);
  if (request.count && (*request.count < 2 || *request.count > max_beams))
    throw UsageError("--count must be from 2 to {}, not {}", max_beams, *request.count);
  if (!frames.empty() && request.model != ConceptModel::name)
    throw UsageError("--frames goes with --model concepts; a saved model keeps its own sampler");
  request.frames = frames.empty() ? frame_sampling<ConceptModel::Frames>() : parse_frame_sampling(frames);
  if (std::filesystem::exists(request.captions_file))
    throw UsageError("{} exists; choose another name for the captions", request.captions_file.string());
  return request;
}

VTX_INLINE Dataset load_evaluated_dataset(const EvaluateRequest& request, const std::string& model_language) {
  DatasetOptions data = request.data;
  if (data.language.empty() && model_language != "und") data.language = model_language;
  Problems problems;
  Dataset dataset = load_checked_dataset(data, TensorCache(), problems);
  problems.throw_if_any(request.data.folder.string());
  if (dataset.language != model_language && model_language != "und")
    note("The model learned from '{}' captions, and these are '{}'", model_language, dataset.language);
  if (dataset[request.split].empty())
    throw Error("the {} split of {} has no clips", name_of(request.split), request.data.folder.string());
  return dataset;
}

VTX_INLINE void refuse_seen_clips(const EvaluateRequest& request, const std::function<void()>& require) {
  if (request.split == Split::train || request.other_clips) return;
  Problems seen;
  seen.collect(require);
  seen.throw_if_any("This split", "If only the ids are the same, pass --other-clips.");
}

VTX_INLINE void print_evaluation(const EvaluateRequest& request, const Dataset& dataset, RowResult result) {
  result.name = request.model.string();
  const auto title = std::format("{} ({}), {} split", dataset.name, dataset.language, name_of(request.split));
  (request.json ? std::cerr : std::cout) << format_table(results_table(title, std::array{result}));
  if (request.json) std::cout << format_json(result.metrics) << '\n';
}

VTX_INLINE void evaluate_retriever(const EvaluateRequest& request, const OwnParts& own) {
  const Runtime runtime = request.runtime.start();
  const std::shared_ptr<const RetrievalModel> model = request.model == ConceptModel::name
                                                          ? load_concept_model(runtime, request.frames)
                                                          : load_retrieval_model(request.model, runtime, own);
  if (!request.captions_file.empty()) throw UsageError("--save-captions needs a captioning model");
  if (request.count) throw UsageError("--count needs a captioning model");
  const Dataset dataset = load_evaluated_dataset(request, model->language);
  const auto& samples = dataset[request.split];
  refuse_seen_clips(request, [&] { require_held_out(request.model, samples); });
  const auto scores = score_samples(*model, samples, TensorCache());
  const RetrievalRanks ranks = rank_retrieval(scores, caption_owners(samples));
  JsonObject metrics = StandardRetrievalMetrics::evaluate(ranks);
  metrics["v2t_mir"] = mean_inverted_rank(scores, caption_owners(samples));
  print_evaluation(request, dataset,
                   {.metrics = metrics, .details = {{"protocol", describe_queries(ranks)}}});
}

VTX_INLINE void evaluate_captioner(const EvaluateRequest& request) {
  const auto model = load_captioner(request.model, request.runtime.start());
  if (const std::string& asked = request.data.language; !asked.empty() && model->languages().size() > 1)
    model->choose_language(asked);
  const Dataset dataset = load_evaluated_dataset(request, model->language);
  const auto& samples = dataset[request.split];
  refuse_seen_clips(request, [&] {
    model->require_unseen(samples);
    require_held_out(request.model, samples);
  });
  const ClipStreams clips = model->read(samples, TensorCache());
  RowResult result =
      score_captioner(*model, clips, samples,
                      standard_caption_scorer(references_of(samples), dataset.language, request.metrics));
  if (request.count) add_caption_diversity(result, *model, clips, samples, *request.count);
  if (!request.captions_file.empty() && is_first_rank())
    write_json(request.captions_file, result.details.at("captions"));
  print_evaluation(request, dataset, result);
}

}  // namespace detail

VTX_INLINE void evaluate_command(Arguments arguments, const OwnParts& own) {
  run_on_ranks([&] {
    const auto request = detail::parse_evaluate_request(arguments);
    if (request.model != ConceptModel::name &&
        member_or<std::string>(read_model_description(request.model), "task", "") == "captioning") {
      detail::evaluate_captioner(request);
    } else {
      detail::evaluate_retriever(request, own);
    }
  });
}

}  // namespace vtx
