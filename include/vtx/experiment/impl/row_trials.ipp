#include <algorithm>
#include <format>
#include <utility>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/experiment/experiment_options.hpp>
#include <vtx/experiment/row_trials.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/report/seed_summary.hpp>
#include <vtx/report/sweep.hpp>

namespace vtx::detail {

inline constexpr const char* finished_trial_file = "finished.json";

/// It lies beside the model and goes before that is touched, so it never describes another run's model.
struct FinishedTrial {
  std::string identity;
  std::optional<std::string> model = {};  ///< relative to the record
  JsonObject metrics = {}, details = {};
  bool diverged = false;
};

VTX_INLINE std::optional<FinishedTrial> read_finished_trial(const Path& folder, const std::string& identity) {
  const Path file = folder / finished_trial_file;
  const std::string record = from_first_rank([&] { return exists(file) ? read_text(file) : ""; });
  if (record.empty()) return std::nullopt;
  auto trial = from_json<FinishedTrial>(parse_json(record, file.string()), finished_trial_file);
  if (trial.identity != identity ||
      on_any_rank(is_first_rank() && trial.model && !exists(folder / *trial.model)))
    return std::nullopt;
  return trial;
}

VTX_INLINE void forget_finished_trial(const Path& folder) {
  if (is_first_rank()) std::filesystem::remove(folder / finished_trial_file);
}

// The record and the model of another run, which finished this trial but not its table.
VTX_INLINE void set_finished_trial_aside(const Path& folder) {
  const Path file = folder / finished_trial_file;
  if (!is_first_rank() || !exists(file)) return;
  const auto trial = from_json<FinishedTrial>(read_json(file), finished_trial_file);
  if (trial.model != "model" || !exists(folder / "model")) return forget_finished_trial(folder);
  const Path aside = folder / std::format("earlier-{:.8}", trial.identity);
  std::filesystem::remove_all(aside);  // of that same run
  std::filesystem::create_directory(aside);
  for (const char* name : {"model", finished_trial_file})
    std::filesystem::rename(folder / name, aside / name);
  note("An unfinished run's model is now in {}", aside.string());
}

VTX_INLINE void write_finished_trial(const Path& folder, std::string identity, const RowResult& result) {
  if (!is_first_rank()) return;
  FinishedTrial trial{std::move(identity), {}, result.metrics, result.details};
  if (result.model) trial.model = std::filesystem::relative(*result.model, folder).string();
  write_json(folder / finished_trial_file, to_json(trial));
}

VTX_INLINE RowResult result_of_trial(const Path& folder, FinishedTrial trial) {
  return {.model = trial.model.transform([&](const std::string& model) { return folder / model; }),
          .metrics = std::move(trial.metrics),
          .details = std::move(trial.details)};
}

VTX_INLINE RowTrials::RowTrials(const Row& row, const RowContext& table, std::vector<JsonObject> points,
                                int seeds)
    : row_(row), table_(table), points_(std::move(points)), seeds_(row.uses_seed ? seeds : 1) {}

VTX_INLINE Path RowTrials::folder() const { return table_.folder / row_slug(row_.name); }

VTX_INLINE Path RowTrials::folder_of(std::size_t point, int seed) const {
  if (seed > 0) return folder() / std::format("seed-{}", table_.seed + seed);
  return points_.size() == 1 ? folder() : folder() / std::format("sweep-{}", point + 1);
}

VTX_INLINE RowContext RowTrials::context_of(std::size_t point, int seed) const {
  RowContext context = table_;
  context.seed += seed;
  context.settings = row_.settings;
  context.assigned = points_[point];
  for (const auto& entry : context.assigned) context.settings[entry.key()] = entry.value();
  context.folder = folder_of(point, seed);
  context.identity =
      fingerprint(table_.identity + format_json(JsonArray{context.seed, context.settings, context.assigned}));
  return context;
}

VTX_INLINE void RowTrials::check(Problems& problems) const {
  for (std::size_t point = 0; point < points_.size(); ++point) row_.check(context_of(point, 0), problems);
}

VTX_INLINE std::optional<TimeEstimate> RowTrials::estimate() const {
  if (!row_.estimate) return std::nullopt;
  const auto is_left = [&](const RowContext& context) {
    return !read_finished_trial(context.folder, context.identity);
  };
  TimeEstimate total;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    const RowContext first = context_of(point, 0);
    double runs = is_left(first) ? 1 : 0;
    // Any point may be the one that the other seeds run with.
    for (int seed = 1; seed < seeds_; ++seed) {
      if (is_left(context_of(point, seed))) runs += 1 / static_cast<double>(points_.size());
    }
    if (runs == 0) continue;
    TimeEstimate one = row_.estimate(first);
    total.own_s += runs * one.own_s;
    total.shared_s.merge(one.shared_s);
  }
  return total;
}

// Nothing if a point of a sweep diverged, as finding that out is what sweeps are for.
VTX_INLINE std::optional<RowResult> RowTrials::run_trial(const RowContext& context) const {
  if (auto finished = read_finished_trial(context.folder, context.identity)) {
    note("Finished earlier, in {}", context.folder.string());
    if (finished->diverged) return std::nullopt;
    return result_of_trial(context.folder, *std::move(finished));
  }
  set_finished_trial_aside(context.folder);
  std::optional<RowResult> result;
  try {
    result = row_.run(context);
    result->details.emplace("settings", context.settings);
    write_finished_trial(context.folder, context.identity, *result);
  } catch (const Diverged& failure) {
    if (points_.size() == 1 || context.seed != table_.seed) throw;
    note("warning: {}", failure.what());
    const FinishedTrial diverged{.identity = context.identity, .diverged = true};
    if (is_first_rank()) write_json(context.folder / finished_trial_file, to_json(diverged));
  }
  discard_checkpoints(context);
  return result;
}

VTX_INLINE RowResult RowTrials::run_sweep() const {
  std::string identity;
  for (std::size_t point = 0; point < points_.size(); ++point) identity += context_of(point, 0).identity;
  identity = fingerprint(identity);
  if (auto finished = read_finished_trial(folder(), identity)) {
    note("== {}\nFinished earlier, in {}", row_.name, folder().string());
    return result_of_trial(folder(), *std::move(finished));
  }

  Sweep sweep;
  std::vector<std::optional<RowResult>> results;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    SweepPoint& record = sweep.points.emplace_back();
    for (const auto& entry : points_[point]) {
      const auto differs = [&](const JsonObject& other) { return other.at(entry.key()) != entry.value(); };
      if (std::ranges::any_of(points_, differs)) record.settings.insert(entry);
    }
    note("== {}, sweep {}/{}: {}", row_.name, point + 1, points_.size(), format_settings(record.settings));
    const auto& result = results.emplace_back(run_trial(context_of(point, 0)));
    if (!result) continue;
    if (!result->details.contains("validation"))
      throw Error("the row '{}' reports no validation figures, so a sweep cannot choose among its settings",
                  row_.name);
    sweep.metric = member<std::string>(result->details, "validation_metric");
    record.validation = member<JsonObject>(result->details, "validation");
  }
  sweep.chosen = best_point(sweep);
  log_line(format_table(sweep_table(sweep)));

  RowResult chosen = *results[sweep.chosen];
  chosen.details["sweep"] = to_json(sweep);
  if (!is_first_rank()) return chosen;
  set_finished_trial_aside(folder());
  const auto own_model = [&](std::size_t point) { return folder_of(point, 0) / "model"; };
  if (chosen.model == own_model(sweep.chosen)) {
    chosen.model = folder() / "model";
    std::filesystem::remove_all(*chosen.model);
    std::filesystem::rename(own_model(sweep.chosen), *chosen.model);
  }
  write_finished_trial(folder(), identity, chosen);
  for (std::size_t point = 0; point < points_.size(); ++point) {
    if (point != sweep.chosen) std::filesystem::remove_all(own_model(point));
  }
  return chosen;
}

VTX_INLINE RowResult RowTrials::run() const {
  std::vector<RowResult> results;
  std::size_t point = 0;
  if (points_.size() > 1) {
    point = member<Sweep>(results.emplace_back(run_sweep()).details, "sweep").chosen;
  }
  for (auto seed = static_cast<int>(results.size()); seed < seeds_; ++seed) {
    note("== {}{}", row_.name, seeds_ > 1 ? std::format(", seed {}", table_.seed + seed) : "");
    results.push_back(*run_trial(context_of(point, seed)));
  }
  RowResult result = summarise_seeds(std::move(results), table_.seed);
  result.name = row_.name;
  result.details.emplace("towers", JsonObject{{"visual", table_.visual.empty() ? row_.visual : table_.visual},
                                              {"text", table_.text.empty() ? row_.text : table_.text}});
  return result;
}

VTX_INLINE void RowTrials::forget() const {
  forget_finished_trial(folder());
  for (std::size_t point = 0; point < points_.size(); ++point) forget_finished_trial(folder_of(point, 0));
  for (int seed = 1; seed < seeds_; ++seed) forget_finished_trial(folder_of(0, seed));
}

}  // namespace vtx::detail
