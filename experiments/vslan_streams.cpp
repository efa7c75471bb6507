// VSLAN, our reconstruction: streams added one at a time, and then the fourth in the place of each other.
//
//   ./run vslan_streams --data DIR --language id --set treebank=FILE.conllu
//
// Add --config experiments/vslan-small.conf on a CPU.
#include <vtx/captioning.hpp>
#include <vtx/experiment/vslan_recipe.hpp>
using namespace vtx;
using vslan::Stack;

int main(int argc, char** argv) {
  return run_table(argc, argv, vslan::table("streams"), row<Stack<1>>("Stream 1"),
                   row<Stack<1, 2>>("Streams 1 2"), row<Stack<1, 2, 3>>("Streams 1 2 3"),
                   row<Stack<4, 2, 3>>("Streams 4 2 3"), row<Stack<1, 4, 3>>("Streams 1 4 3"),
                   row<Stack<1, 2, 4>>("Streams 1 2 4"),
                   row<Stack<>>("All streams").published({.bleu4 = 57.4, .rouge_l = 75.6, .cider_d = 98.1}));
}
