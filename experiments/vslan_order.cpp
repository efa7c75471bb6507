// VSLAN, our reconstruction: the order of the streams, and one stream stacked on itself.
//
//   ./run vslan_order --data DIR --language id --set treebank=FILE.conllu
#include <vtx/captioning.hpp>
#include <vtx/experiment/vslan_recipe.hpp>
using namespace vtx;
using vslan::Stack;

int main(int argc, char** argv) {
  return run_table(argc, argv, vslan::table("order"), row<Stack<1, 1, 1, 1>>("Streams 1 1 1 1"),
                   row<Stack<4, 3, 2, 1>>("Streams 4 3 2 1"), row<Stack<2, 1, 4, 3>>("Streams 2 1 4 3"),
                   row<Stack<1, 2, 3, 4>>("Streams 1 2 3 4"));
}
