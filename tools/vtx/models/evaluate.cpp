#include <array>
#include <iostream>

#include <vtx/experiment/preflight.hpp>
#include <vtx/experiment/results_table.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/train/retrieval_split.hpp>

#include "../commands.hpp"

void vtx::commands::evaluate(Arguments arguments) {
  Path folder;
  DatasetOptions data;
  std::string split_name = "test";
  RuntimeOptions runtime;
  bool json = false;
  CommandLine line("vtx evaluate --model M --data DIR", "Scores a saved model on one split of a dataset.");
  line.required("model", folder, "Model folder, as an experiment saves it")
      .required("data", data.folder, "Dataset folder")
      .option("language", data.language, "Language of the captions; by default the only one, else id")
      .option("split", split_name, "train, validation or test")
      .option("limit", data.limit, "Use the clips that an experiment's --limit would");
  runtime.add_to(line);
  line.flag("json", json, "Print the metrics as JSON").parse(arguments);
  const Split split = parse_split(split_name);

  const auto model = load_retriever(folder, runtime.start());
  const TensorCache cache;
  Problems problems;
  const Dataset dataset = load_checked_dataset(data, cache, problems);
  problems.throw_if_any(data.folder.string());
  if (dataset[split].empty())
    throw Error("the {} split of {} has no clips", split_name, data.folder.string());
  const RetrievalSplit inputs(*model, dataset[split], cache, 0, problems);
  problems.throw_if_any(data.folder.string());

  const RetrievalRanks ranks = inputs.ranks();
  const std::array results{RowResult{.name = folder.string(),
                                     .metrics = StandardRetrievalMetrics::evaluate(ranks),
                                     .details = {{"protocol", describe_queries(ranks)}}}};
  const auto title = std::format("{} ({}), {} split", dataset.name, dataset.language, name_of(split));
  (json ? std::cerr : std::cout) << format_table(results_table(title, results));
  if (json) std::cout << format_json(results.front().metrics) << '\n';
}
