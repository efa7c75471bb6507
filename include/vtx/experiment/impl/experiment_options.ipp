#include <algorithm>
#include <cctype>
#include <set>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/split.hpp>

#include <vtx/cluster/ranks.hpp>
#include <vtx/experiment/experiment_options.hpp>
#include <vtx/experiment/settings.hpp>

namespace vtx::detail {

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

VTX_INLINE bool reads_features(const Row& each) { return each.takes_sources || each.takes_features; }

VTX_INLINE std::string describe_rows(const TableOptions& table, const std::vector<Row>& rows) {
  std::string text = table.title + "\n\nRows, and the settings that --set changes:";
  for (const Row& each : rows) {
    text += std::format("\n  {}:", row_slug(each.name));
    for (const auto& entry : each.settings)
      text += std::format(" {}={}", std::string_view(entry.key()), format_json(entry.value()));
  }
  return text;
}

VTX_INLINE ExperimentOptions read_experiment_options(const std::string& program, Arguments arguments,
                                                     const TableOptions& table,
                                                     const std::vector<Row>& rows) {
  ExperimentOptions options{.seeds = table.seeds};
  CommandLine line(program + " [OPTIONS]", describe_rows(table, rows));
  line.option("data", options.data.folder,
              table.default_data == nullptr ? "Dataset folder (required)"
                                            : "Dataset folder; by default a generated one")
      .option("train", options.train, "Adds another dataset's training clips; may be repeated")
      .option("test", options.test, "Tests on another dataset's test clips")
      .option("language", options.data.language, "Language of the captions; by default the only one, else id")
      .option("limit", options.data.limit, "Use at most this many clips of each dataset")
      .flag("skip-damaged", options.data.skip_damaged, "Leave out missing and damaged videos, and count them")
      .option("out", options.out, "Folder for results and models; by default a new one under runs/")
      .option("visual", options.visual, "Visual tower: a hub name or a folder")
      .option("text", options.text, "Text tower: a hub name or a folder")
      .option("frames", options.frames, "Frame sampler in place of the recipe's, such as uniform:4")
      .option("init", options.init, "A saved model to start from")
      .option("rows", options.rows, "Run only these rows, separated by commas")
      .shorthand("freeze", options.assignments, "Towers that stay as pretrained: none, visual or both")
      .shorthand("epochs", options.assignments, "Epochs of training")
      .option(
          "set", options.assignments,
          "KEY=VALUE changes a setting; KEY=A,B tries each and keeps the best on validation. May be repeated")
      .option("seed", options.seed, "Seed of all random draws")
      .option("seeds", options.seeds, "Run each row with this many seeds, and report means")
      .option("checkpoint-every", options.checkpoint_every,
              "Also save a checkpoint after every so many updates");
  InputSources& sources = options.sources;
  if (std::ranges::any_of(rows, reads_features))
    line.option("visual-features", sources.visual_features, "Your own features; may be repeated");
  if (std::ranges::any_of(rows, &Row::takes_sources)) {
    line.option("motion", sources.motion, "Captioning: a motion tower, such as VideoMAE")
        .option("semantic-features", sources.semantic_features, "Captioning: your own class probabilities")
        .option("word-vectors", sources.word_vectors, "Captioning: a fastText file; by default from --text");
  }
  options.runtime.add_to(line);
  int ranks = rank_count();
  line.option("ranks", ranks, "Processes that share the work; ./run starts them");
  line.config_file().flag("json", options.json, "Print the results as JSON").parse(arguments);
  if (ranks != rank_count())
    throw UsageError("--ranks works only on ./run's command line; elsewhere use mpirun -n {}", ranks);
  return options;
}

VTX_INLINE void refuse_tower_choice(const std::vector<Row>& rows, std::string Row::* tower,
                                    std::string_view role, std::string_view flag) {
  std::set<std::string> named;
  for (const Row& each : rows) named.insert(each.*tower);
  named.erase("");
  if (named.size() > 1) throw UsageError("this table compares {} towers, so it takes no --{}", role, flag);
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

// A run moves earlier rows' folders aside and writes over its own.
VTX_INLINE void refuse_input_in_output(std::string_view flag, const Path& input,
                                       const std::optional<Path>& out) {
  if (!out || !exists(input) || !exists(*out)) return;
  const Path inside = relative(input, *out);
  const std::vector<std::string> parts(inside.begin(), inside.end());
  if (parts.size() > 1 && parts[0] != ".." && (parts[1] == "model" || parts[1].starts_with("seed-")))
    throw UsageError(
        "--{} names a model in {}, where this run would move or replace it; choose another --out", flag,
        out->string());
}

VTX_INLINE ExperimentOptions parse_experiment(const std::string& program, Arguments arguments,
                                              const TableOptions& table, std::vector<Row>& rows) {
  constexpr int most_seeds = 1000;
  ExperimentOptions options = read_experiment_options(program, arguments, table, rows);
  if (options.data.folder.empty() && !options.train.empty()) {
    options.data.folder = options.train.front();
    options.train.erase(options.train.begin());
  }
  if (options.data.folder.empty() && table.default_data == nullptr)
    throw UsageError("--data is missing\nusage: {} --data DIR [OPTIONS]", program);
  if (options.seeds < 1 || options.seeds > most_seeds)
    throw UsageError("--seeds must be from 1 to {}, not {}", most_seeds, options.seeds);
  if (options.checkpoint_every && *options.checkpoint_every < 1)
    throw UsageError("--checkpoint-every must be at least 1, not {}", *options.checkpoint_every);

  refuse_input_in_output("init", options.init, options.out);
  refuse_input_in_output("visual", options.visual, options.out);
  refuse_input_in_output("text", options.text, options.out);

  const bool has_features = !options.sources.visual_features.empty();
  if (!options.visual.empty()) refuse_tower_choice(rows, &Row::visual, "visual", "visual");
  if (has_features) refuse_tower_choice(rows, &Row::visual, "visual", "visual-features");
  if (!options.text.empty()) refuse_tower_choice(rows, &Row::text, "text", "text");
  std::vector<JsonObject> settings(rows.size());
  std::ranges::transform(rows, settings.begin(), &Row::settings);
  require_known_settings(options.assignments, settings);

  choose_rows(rows, options.rows);
  for (const Row& each : rows) {
    if (!options.init.empty() && !each.takes_init) {
      throw UsageError(
          "the row '{}' cannot start from a saved model; leave out --init, or choose other --rows",
          each.name);
    }
  }
  options.data.needs_videos = !has_features || !options.visual.empty() || !options.sources.motion.empty() ||
                              !std::ranges::all_of(rows, reads_features);
  return options;
}

}  // namespace vtx::detail
