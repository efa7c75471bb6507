// VSLAN, our reconstruction: η, the share of cross-entropy in the shared loss. The paper's 0.3 is last.
//
//   ./run vslan_loss --data DIR --language id --set treebank=FILE.conllu --out runs/eta
//
// The rows share their first phase. The run's report has the curves by epoch.
#include <vtx/captioning.hpp>
#include <vtx/experiment/vslan_recipe.hpp>
using namespace vtx;

template <int Percent>
struct Eta : vslan::Stack<> {
  using Reinforcement = vslan::SharedLoss<CiderDReward, Percent>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, vslan::table("shared loss"), row<Eta<100>>("Eta 1"), row<Eta<70>>("Eta 0.7"),
                   row<Eta<0>>("Eta 0"), row<Eta<30>>("Eta 0.3"));
}
