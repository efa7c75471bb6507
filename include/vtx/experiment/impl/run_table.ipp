#include <algorithm>
#include <iostream>
#include <optional>
#include <set>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/split.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/check.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/experiment/results_table.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/media/video.hpp>

namespace vtx {
namespace detail {

struct ExperimentOptions {
  DatasetOptions data;
  RuntimeOptions runtime;
  InputSources sources;
  std::optional<Path> out;
  Path init;
  std::string visual, text, rows;
  std::vector<std::string> assignments;
  std::uint64_t seed = 0;
  bool json = false;
};

// "ViT-B/16" gives "vit-b-16": a folder's name.
VTX_INLINE std::string row_slug(std::string_view name) {
  std::string slug;
  for (const unsigned char letter : name) {
    if (letter >= 0x80 || std::isalnum(letter) != 0) {
      slug += static_cast<char>(std::tolower(letter));
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

VTX_INLINE std::string describe_rows(const TableOptions& table, const std::vector<Row>& rows) {
  std::string text = table.title + "\n\nRows, and the settings that --set changes:";
  for (const Row& each : rows) {
    text += std::format("\n  {}:", row_slug(each.name));
    for (const auto& entry : each.settings)
      text += std::format(" {}={}", std::string_view(entry.key()), format_json(entry.value()));
  }
  return text;
}

VTX_INLINE ExperimentOptions parse_experiment(const std::string& program, Arguments arguments,
                                              const TableOptions& table, const std::vector<Row>& rows) {
  ExperimentOptions options;
  CommandLine line(program + " [OPTIONS]", describe_rows(table, rows));
  if (table.default_data == nullptr) {
    line.required("data", options.data.folder, "Dataset folder");
  } else {
    line.option("data", options.data.folder, "Dataset folder; by default a generated one");
  }
  line.option("language", options.data.language, "Language of the captions; by default the only one, else id")
      .option("limit", options.data.limit, "Use at most this many clips")
      .flag("skip-damaged", options.data.skip_damaged, "Leave out missing and damaged videos, and count them")
      .option("out", options.out, "Folder for results and models; by default a new one under runs/")
      .option("visual", options.visual, "Visual tower: a hub name or a folder")
      .option("text", options.text, "Text tower: a hub name or a folder")
      .option("init", options.init, "A saved model to start from")
      .option("rows", options.rows, "Run only these rows, separated by commas")
      .shorthand("freeze", options.assignments, "Towers that stay as pretrained: none, visual or both")
      .shorthand("epochs", options.assignments, "Epochs of training")
      .option("set", options.assignments, "KEY=VALUE changes a setting; may be repeated")
      .option("seed", options.seed, "Seed of all random draws");
  if (std::ranges::any_of(rows, &Row::takes_sources)) {
    InputSources& sources = options.sources;
    line.option("motion", sources.motion, "Captioning: a motion tower, such as VideoMAE")
        .option("visual-features", sources.visual_features, "Captioning: your own features; may be repeated")
        .option("semantic-features", sources.semantic_features, "Captioning: your own class probabilities")
        .option("word-vectors", sources.word_vectors, "Captioning: a fastText file; by default from --text");
  }
  options.runtime.add_to(line);
  line.config_file().flag("json", options.json, "Print the results as JSON").parse(arguments);
  return options;
}

VTX_INLINE void refuse_tower_choice(const std::vector<Row>& rows, std::string Row::* tower,
                                    std::string_view flag, const std::string& chosen) {
  std::set<std::string> named;
  for (const Row& each : rows) named.insert(each.*tower);
  named.erase("");
  if (!chosen.empty() && named.size() > 1)
    throw UsageError("this table compares {0} towers, so it takes no --{0}", flag);
}

VTX_INLINE void choose_rows(std::vector<Row>& rows, const std::string& list) {
  const auto letters = [](std::string_view name) { return boost::erase_all_copy(row_slug(name), "-"); };
  std::vector<std::string> slugs, wanted;
  for (const Row& each : rows) {
    const std::string slug = letters(each.name);
    if (slug.empty() || std::ranges::contains(slugs, slug))
      throw Error("the row '{}' needs a name of its own", each.name);
    slugs.push_back(slug);
  }
  if (list.empty()) return;
  boost::split(wanted, list, boost::is_any_of(","));
  for (std::string& name : wanted) {
    name = letters(name);
    if (!std::ranges::contains(slugs, name)) {
      throw UsageError("there is no row '{}'{}\n--help lists the rows", name, suggestion(name, slugs));
    }
  }
  std::erase_if(rows, [&](const Row& each) { return !std::ranges::contains(wanted, letters(each.name)); });
}

// An edit to the program or to a video also makes a checkpoint unfit to resume.
VTX_INLINE std::string inputs_identity(const Dataset& dataset) {
  std::string parts = file_identity("/proc/self/exe") + dataset.checksum;
  for (const auto& samples : dataset.splits) {
    for (const Sample& sample : samples) parts += fingerprint(file_identity(sample.clip.path));
  }
  return fingerprint(parts);
}

}  // namespace detail

VTX_INLINE void run_rows(const std::string& program, Arguments arguments, const TableOptions& table,
                         std::vector<Row> rows) {
  auto options = detail::parse_experiment(program, arguments, table, rows);
  detail::refuse_tower_choice(rows, &Row::visual, "visual", options.visual);
  detail::refuse_tower_choice(rows, &Row::text, "text", options.text);
  std::vector<JsonObject*> settings;
  settings.reserve(rows.size());
  for (Row& each : rows) settings.push_back(&each.settings);
  apply_settings(options.assignments, settings);
  detail::choose_rows(rows, options.rows);
  for (const Row& each : rows) {
    if (!options.init.empty() && !each.takes_init)
      throw UsageError(
          "the row '{}' cannot start from a saved model; leave out --init, or choose other --rows",
          each.name);
  }
  const Runtime runtime = options.runtime.start();
  if (options.data.folder.empty() && table.default_data != nullptr) {
    options.data.folder = table.default_data(cache_folder() / "datasets" / program);
  }

  const TensorCache cache;
  Problems problems;
  const Dataset dataset = load_checked_dataset(options.data, cache, problems);
  std::vector<RowContext> contexts;
  for (const Row& each : rows) {
    contexts.push_back(
        {dataset, runtime, cache, options.seed, options.visual, options.text, each.settings, table.examples});
    contexts.back().data_folder = options.data.folder;
    contexts.back().sources = options.sources;
    contexts.back().init = options.init;
    each.check(contexts.back(), problems);
  }
  for (const Split split : all_splits) {
    if (problems.empty() && dataset[split].empty())
      problems.add(std::format("the {} split has no clips", name_of(split)));
  }
  problems.throw_if_any("This run");
  log_line(describe_dataset(dataset));
  if (dataset[Split::validation].size() == 1 || dataset[Split::test].size() == 1) {
    note("warning: a split has a single clip, so its scores say nothing about the model");
  }

  JsonObject run{{"program", program},       {"dataset", dataset_summary(dataset)},
                 {"seed", options.seed},     {"precision", name_of(runtime.precision)},
                 {"visual", options.visual}, {"text", options.text}};
  const std::string identity = detail::inputs_identity(dataset) + format_json(run);
  const Path folder = claim_output_folder(options.out, program);
  const Path checkpoint_folder = folder / std::format("checkpoints-{:.8}", fingerprint(identity));
  std::vector<RowResult> results;
  std::vector<Published> published;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    note("== {}", rows[i].name);
    contexts[i].folder = folder / detail::row_slug(rows[i].name);
    contexts[i].checkpoint_folder = checkpoint_folder;
    contexts[i].identity = fingerprint(identity + format_json(rows[i].settings));
    RowResult& result = results.emplace_back(rows[i].run(contexts[i]));
    result.name = rows[i].name;
    result.details["settings"] = rows[i].settings;
    if (dataset.name == table.published_on) published.push_back(rows[i].paper);
  }

  run["arguments"] = JsonArray(arguments.begin(), arguments.end());
  run["threads"] = thread_count();
  run["videos_decoded"] = videos_decoded();
  note("Decoded {} videos; the cache is in {}", videos_decoded(), cache_folder().string());
  const auto title = std::format("{}: {} ({})", table.title, dataset.name, dataset.language);
  publish_results(folder, results_table(title, results, published, table.columns), results, std::move(run),
                  options.json);
  for (const RowResult& result : results) {
    const auto lines = member_or<std::vector<std::string>>(result.details, "examples", {});
    for (const auto& line : lines)
      (options.json ? std::cerr : std::cout) << (line.starts_with(' ') ? "" : "\n") << line << '\n';
  }
  std::filesystem::remove_all(checkpoint_folder);
}

}  // namespace vtx
