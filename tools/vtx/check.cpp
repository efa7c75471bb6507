#include <iostream>

#include <vtx/data/check.hpp>

#include "commands.hpp"

void vtx::commands::check(Arguments arguments) {
  DatasetOptions options;
  bool json = false;
  CommandLine line("vtx check DIR",
                   "Validates a dataset: counts its sound clips and lists all its problems.");
  line.positional("DIR", options.folder)
      .option("language", options.language, "Language of the captions; by default the only one, else id")
      .option("limit", options.limit, "Check only the clips that an experiment's --limit would use")
      .flag("json", json, "Print the counts and problems as JSON")
      .parse(arguments);

  Problems problems;
  const Dataset dataset = check_dataset(options, problems);
  if (json) {
    JsonObject summary = dataset_summary(dataset);
    summary["problems"] = to_json(problems.list());
    std::cout << format_json(summary) << '\n';
  } else if (!dataset.language.empty()) {
    std::cout << describe_dataset(dataset) << (problems.empty() ? "No problems found.\n" : "");
  }
  problems.throw_if_any(options.folder.string());
}
