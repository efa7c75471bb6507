#include <algorithm>
#include <optional>
#include <ranges>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/check.hpp>
#include <vtx/data/combine.hpp>
#include <vtx/experiment/experiment_options.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/experiment/provenance.hpp>
#include <vtx/experiment/results_table.hpp>
#include <vtx/experiment/row_trials.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/media/video.hpp>
#include <vtx/report/source_commit.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

VTX_INLINE Dataset load_table_data(const ExperimentOptions& options, const TensorCache& cache,
                                   Problems& problems) {
  const auto load_split = [&](const Path& folder, Split split) {
    DatasetOptions other = options.data;
    other.folder = folder;
    other.only = split;
    return load_checked_dataset(other, cache, problems);
  };
  Dataset base = load_checked_dataset(options.data, cache, problems);
  std::vector<Dataset> training;
  training.reserve(options.train.size());
  for (const Path& folder : options.train) training.push_back(load_split(folder, Split::train));
  std::optional<Dataset> test;
  if (!options.test.empty()) test = load_split(options.test, Split::test);
  if (!problems.empty()) return base;
  return combine_datasets(std::move(base), training, test, problems);
}

VTX_INLINE void note_time_estimate(std::span<const RowTrials> rows) {
  if (!is_first_rank()) return;
  const double ranks = rank_count();
  const Alone alone;
  TimeEstimate total;
  std::size_t known = 0;
  for (const RowTrials& trials : rows) {
    auto own = trials.estimate();
    if (!own) continue;
    ++known;
    total.own_s += own->own_s;
    total.shared_s.merge(own->shared_s);
  }
  for (const double seconds : total.shared_s | std::views::values) total.own_s += seconds;
  if (known == 0) return;
  note("Estimated time: about {}{}", format_duration(total.own_s / ranks),
       known == rows.size() ? "" : std::format(" for {} of the {} rows", known, rows.size()));
}

VTX_INLINE void require_one_run(Arguments arguments, const JsonObject& run) {
  std::string own = format_json(JsonArray{JsonArray(arguments.begin(), arguments.end()), run});
  if (on_any_rank(own != from_first_rank([&] { return own; })))
    throw Error(
        "the ranks differ in their command or their data, or in their device or precision; every machine "
        "needs the same dataset, and unlike ones a --precision");
}

VTX_INLINE void run_rows_on_rank(const std::string& program, Arguments arguments, const TableOptions& table,
                                 std::vector<Row> rows) {
  auto options = parse_experiment(program, arguments, table, rows);
  const Runtime runtime = options.runtime.start();
  const std::int64_t decoded_before = videos_decoded();
  source_commit();  // before a later build can replace it
  if (options.data.folder.empty())
    options.data.folder = table.default_data(cache_folder() / "datasets" / program);

  const TensorCache cache;
  Problems problems;
  const Dataset dataset = load_table_data(options, cache, problems);
  RowContext context{.dataset = dataset,
                     .runtime = runtime,
                     .cache = cache,
                     .seed = options.seed,
                     .visual = options.visual,
                     .text = options.text,
                     .examples = table.examples,
                     .data_folder = options.data.folder,
                     .sources = options.sources,
                     .init = options.init,
                     .other_data_folders = options.train,
                     .checkpoint_every = options.checkpoint_every.value_or(0),
                     .data_options = options.data};
  if (!options.frames.empty()) context.frames = parse_frame_sampling(options.frames);
  if (!options.test.empty()) context.other_data_folders.push_back(options.test);
  std::vector<RowTrials> trials;
  for (const Row& each : rows) {
    trials.emplace_back(each, context, sweep_points(options.assignments, each.settings), options.seeds)
        .check(problems);
  }
  for (const Split split : all_splits) {
    if (problems.empty() && dataset[split].empty())
      problems.add(std::format("the {} split has no clips", name_of(split)));
  }
  problems.throw_if_any("This run");
  JsonObject run = run_configuration(program, options, dataset, runtime);
  require_one_run(arguments, run);
  log_line(describe_dataset(dataset));
  if (dataset[Split::validation].size() == 1 || dataset[Split::test].size() == 1) {
    note("warning: a split has a single clip, so its scores say nothing about the model");
  }

  context.identity =
      from_first_rank([&] { return fingerprint(inputs_identity(options, dataset) + format_json(run)); });
  std::optional<FileLock> folder_lock;  // two runs with one --out take turns
  context.folder = from_first_rank([&] {
    const Path folder = options.out ? *options.out : claim_output_folder({}, program);
    folder_lock.emplace(folder / ".lock");
    return claim_output_folder(folder, program).string();
  });
  context.checkpoint_folder = context.folder / std::format("checkpoints-{:.8}", context.identity);
  if (!options.out)
    note("If this run is interrupted, repeat it with --out {} to resume", context.folder.string());
  if (runtime.device.is_cpu()) note_time_estimate(trials);  // it times one core on a few items
  std::vector<RowResult> results;
  std::vector<Published> published;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    results.push_back(trials[i].run());
    if (dataset.name == table.published_on) published.push_back(rows[i].paper);
  }

  const auto decoded = static_cast<std::int64_t>(sum_over_ranks(videos_decoded() - decoded_before));
  if (!is_first_rank()) return;
  run["seeds"] = options.seeds;
  run["arguments"] = JsonArray(arguments.begin(), arguments.end());
  run["threads"] = thread_count();
  run["ranks"] = rank_count();
  run["videos_decoded"] = decoded;
  note("Decoded {} videos; the cache is in {}", decoded, cache_folder().string());
  const auto title = std::format("{}: {} ({})", table.title, dataset.name, dataset.language);
  publish_results(context.folder, results_table(title, results, published, table.columns), results,
                  std::move(run), options.json, dataset[Split::test]);
  std::ranges::for_each(trials, &RowTrials::forget);
  std::filesystem::remove_all(context.checkpoint_folder);
}

}  // namespace detail

VTX_INLINE void run_rows(const std::string& program, Arguments arguments, const TableOptions& table,
                         std::vector<Row> rows) {
  run_on_ranks([&] { detail::run_rows_on_rank(program, arguments, table, std::move(rows)); });
}

}  // namespace vtx
