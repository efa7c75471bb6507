#include <iostream>
#include <vector>

#include <vtx/report/run_report.hpp>

#include "commands.hpp"

void vtx::commands::report(Arguments arguments) {
  constexpr std::size_t most_examples = 1000;
  std::vector<Path> runs, outputs;
  ReportOptions options;
  bool no_pictures = false;
  CommandLine line("vtx report RUN...",
                   "Shows and compares finished runs. Each RUN is an experiment's --out folder.");
  line.positional("RUN", runs)
      .option("out", outputs,
              "A .html, .md, .tex or .csv file to write; may be repeated. By default report.html, inside the "
              "run if there is only one")
      .option("examples", options.examples, "Test clips in each figure")
      .flag("no-pictures", no_pictures, "Embed no frames of the videos")
      .parse(arguments);
  if (options.examples > most_examples)
    throw UsageError("--examples may be at most {}, not {}", most_examples, options.examples);
  if (no_pictures) options.pictures_s = 0;
  if (outputs.empty())
    outputs.push_back((runs.size() == 1 && is_directory(runs[0]) ? runs[0] : Path()) / "report.html");

  const std::vector<StoredRun> stored = read_runs(runs);
  for (const Path& output : outputs) {
    write_report(output, stored, options);
    std::cout << output.string() << '\n';
  }
}
