// VSLAN, our reconstruction: B's test clips, after training on B and after training on another dataset, A.
//
//   ./run vslan_transfer --data A --test B --language id --set treebank=FILE.conllu
#include <vtx/captioning.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/experiment/vslan_recipe.hpp>
using namespace vtx;

static void train_on_the_tested(RowContext& context) {
  if (context.other_data_folders.size() != 1)
    throw UsageError("this table needs two datasets: --data A --test B, without --train");
  DatasetOptions tested = context.data_options;
  tested.folder = context.other_data_folders.front();
  Problems problems;
  Dataset own = load_checked_dataset(tested, context.cache, problems);
  problems.throw_if_any(tested.folder.string());
  for (const Split split : {Split::train, Split::validation}) {
    if (own[split].empty()) throw Error("{} has no {} clips", tested.folder.string(), name_of(split));
    context.dataset.splits.at(std::to_underlying(split)) = own[split];
  }
}

int main(int argc, char** argv) {
  return run_table(argc, argv, vslan::table("transfer"),
                   row<vslan::Stack<>>("Trained on B").altered(train_on_the_tested),
                   row<vslan::Stack<>>("Trained on A"));
}
