#include <algorithm>
#include <format>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/metrics/bootstrap.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/metrics/diversity.hpp>
#include <vtx/metrics/external_scores.hpp>
#include <vtx/metrics/human_scores.hpp>
#include <vtx/metrics/score_table.hpp>
#include <vtx/metrics/scored_clips.hpp>

#include "commands.hpp"
#include "score_towers.hpp"

namespace vtx::commands {
namespace {

struct ScoreRequest {
  Path references, hypotheses, ids, baseline, samples, videos;
  Path per_clip, save_frequencies, export_spice, import_spice, export_sts, import_sts;
  std::string language, tokenizer = "ptb";
  CaptionMetricOptions metrics;
  TowerRequest towers;
  BootstrapOptions bootstrap;
  bool human = false, json = false;
};

ScoreRequest parse_score_request(Arguments arguments) {
  ScoreRequest request;
  int threads = thread_count();
  CommandLine line("vtx score --references FILE --hypotheses FILE",
                   "Scores captions: BLEU, ROUGE-L, CIDEr-D, METEOR, TER and more.");
  line.required("references", request.references, "Reference captions; they may cover more clips")
      .option("hypotheses", request.hypotheses, "A system's captions, one for each clip")
      .option("ids", request.ids, "Score exactly the clips in this list")
      .option("language", request.language, "Chooses METEOR's variants: en (default), id or another code")
      .option("tokenizer", request.tokenizer, "ptb, as in pycocoevalcap, or whitespace")
      .option("meteor-data", request.metrics.meteor_data, "Folder of METEOR 1.5 or pycocoevalcap")
      .option("stem-overrides", request.metrics.stem_overrides, "Lines of a word and its stem, for meteor_id")
      .option("frequencies", request.metrics.cider_frequencies, "Saved document frequencies, for CIDEr-D")
      .option("save-frequencies", request.save_frequencies, "Save the scored clips' document frequencies")
      .option("baseline", request.baseline, "A second system's captions, compared by paired bootstrap")
      .option("bootstrap-samples", request.bootstrap.samples, "Samples that the bootstrap draws")
      .flag("human", request.human, "Add leave-one-out scores of the references")
      .option("seed", request.bootstrap.seed, "Seed of the bootstrap and of --human")
      .option("samples", request.samples, "Several captions for each clip, for the diversity metrics")
      .option("text", request.towers.text,
              "Text tower, for embedding similarity; by default that of --visual")
      .option("videos", request.videos, "Folder of the clips' videos, for CLIPScore and EMScore")
      .option("visual", request.towers.visual, "Visual tower for --videos; by default CLIP ViT-B/32")
      .option("frames", request.towers.frames, "Frames to take from each video, as in vtx encode")
      .option("prompt", request.towers.prompt, "What CLIPScore puts before every caption")
      .option("device", request.towers.device, "Where the towers run")
      .option("precision", request.towers.precision, "auto, fp32 or bf16, for the towers")
      .option("export-spice", request.export_spice, "Write the input of SPICE's jar")
      .option("import-spice", request.import_spice, "Read the output of SPICE's jar")
      .option("export-sts", request.export_sts, "Write a table of caption pairs for an STS system")
      .option("import-sts", request.import_sts, "Read that table with its scores filled in")
      .option("per-clip", request.per_clip, "Write each clip's scores as CSV")
      .option("threads", threads, "Threads to use")
      .flag("json", request.json, "Print JSON, on pycocoevalcap's scale");
  line.parse(arguments);
  set_thread_count(threads);
  if (request.videos.empty() && !request.towers.visual.empty()) throw UsageError("--visual needs --videos");
  request.towers.with_videos = !request.videos.empty();

  const std::vector outputs{request.per_clip, request.save_frequencies, request.export_spice,
                            request.export_sts};
  for (const Path& input : {request.references, request.hypotheses, request.ids, request.baseline,
                            request.samples, request.import_spice, request.import_sts}) {
    std::error_code absent;
    if (std::ranges::any_of(outputs, [&](const Path& output) { return equivalent(input, output, absent); })) {
      throw UsageError("{} is both read and written; choose another name for the output", input.string());
    }
  }
  const std::vector about_hypotheses{request.videos,     Path(request.towers.text), request.baseline,
                                     request.per_clip,   request.export_spice,      request.import_spice,
                                     request.export_sts, request.import_sts};
  const bool has_other_work = request.human || !request.samples.empty() || !request.save_frequencies.empty();
  if (request.hypotheses.empty() &&
      (!has_other_work || !std::ranges::all_of(about_hypotheses, &Path::empty))) {
    throw UsageError(
        "--hypotheses is required, unless only --human, --samples or --save-frequencies is wanted");
  }
  return request;
}

/// Exports what was asked for, and adds what was imported to `metrics`.
void exchange_scores(const ScoreRequest& request, const CaptionReferences& references,
                     std::span<const std::string> hypotheses, std::vector<ItemStatistics>& metrics) {
  if (!request.import_spice.empty()) metrics.push_back(import_spice(request.import_spice, references));
  if (!request.import_sts.empty()) {
    std::ranges::move(import_sts(request.import_sts, references), std::back_inserter(metrics));
  }
  if (!request.export_spice.empty()) export_for_spice(request.export_spice, references, hypotheses);
  if (!request.export_sts.empty()) export_for_sts(request.export_sts, references, hypotheses);
  if (!request.per_clip.empty()) write_item_scores(request.per_clip, references, hypotheses, metrics);
}

}  // namespace

void score(Arguments arguments) {
  const ScoreRequest request = parse_score_request(arguments);
  const WordSplitter splitter = word_splitter(request.tokenizer);
  const std::string language = request.language.empty() ? "en" : language_code(request.language);
  // First, as loading them may restart the command, and the files may be pipes.
  const auto towers = request.towers.with_videos || !request.towers.text.empty()
                          ? std::optional(load_towers(request.towers))
                          : std::nullopt;
  const auto read_system = [&](const Path& path) -> std::optional<CaptionFile> {
    if (path.empty()) return {};
    return CaptionFile(path, {.keep_empty = true, .language = request.language});
  };
  const auto system = read_system(request.hypotheses);
  const auto baseline = read_system(request.baseline);
  const auto sampled = read_system(request.samples);
  const ScoredClips clips(CaptionFile(request.references, {.language = request.language}), request.ids,
                          system ? system : sampled);
  const auto hypotheses = system ? clips.hypotheses(*system) : std::vector<std::string>();
  const auto baseline_hypotheses = baseline ? clips.hypotheses(*baseline) : std::vector<std::string>();
  const auto samples = sampled ? clips.samples(*sampled) : std::vector<std::vector<std::string>>();
  const CaptionReferences references = clips.references(splitter);
  const CaptionScorer scorer = system || request.human
                                   ? standard_caption_scorer(references, language, request.metrics)
                                   : CaptionScorer(references);

  ScoreTable table{.clips = references.size(),
                   .reference_clips = clips.clips_with_references(),
                   .language = language,
                   .tokenizer = request.tokenizer,
                   .unavailable = scorer.unavailable(),
                   .details = scorer.details()};
  if (system) {
    std::vector<ItemStatistics> metrics = scorer.statistics(hypotheses);
    auto others = baseline ? scorer.statistics(baseline_hypotheses) : std::vector<ItemStatistics>();
    if (towers) {
      std::vector<std::vector<std::string>> systems{hypotheses};
      if (baseline) systems.push_back(baseline_hypotheses);
      const auto videos = towers->functions.embed_clips ? clips.videos(request.videos) : std::vector<Clip>();
      const auto embedded = embedding_statistics(references, systems, towers->functions, videos);
      metrics.insert(metrics.end(), embedded[0].begin(), embedded[0].end());
      if (baseline) others.insert(others.end(), embedded[1].begin(), embedded[1].end());
      table.details["towers"] = towers->description;
      table.unavailable.insert(towers->unavailable.begin(), towers->unavailable.end());
    }
    for (std::size_t index = 0; index < others.size(); ++index) {
      table.comparison[others[index].key] =
          to_json(paired_bootstrap(metrics[index], others[index], request.bootstrap));
    }
    exchange_scores(request, references, hypotheses, metrics);
    table.scores = corpus_scores(metrics);
  }
  if (sampled) {
    const Json diversity =
        to_json(caption_diversity(samples, cider_frequencies(references, request.metrics), splitter));
    table.scores.insert(diversity.as_object().begin(), diversity.as_object().end());
    table.details["samples_per_clip"] = samples.front().size();
  }
  if (request.human) table.leave_one_out = leave_one_out_scores(scorer, hypotheses, request.bootstrap.seed);
  if (!request.save_frequencies.empty())
    cider_frequencies(references, {}).save(request.save_frequencies, splitter.name);
  std::cout << (request.json ? format_json(table.json()) + '\n' : table.text());
}

}  // namespace vtx::commands
