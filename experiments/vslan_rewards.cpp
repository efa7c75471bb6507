// VSLAN, our reconstruction: CIDEr-D as the reward, alone and corrected by entailment.
//
//   ./run vslan_rewards --data DIR --language en
//
// The inference model reads English. For another language, --set reward_model=NAME.
#include <vtx/captioning.hpp>
#include <vtx/experiment/vslan_recipe.hpp>
using namespace vtx;

template <class Reward>
struct Rewarded : vslan::Stack<> {
  using Reinforcement = vslan::SharedLoss<Reward>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, vslan::table("rewards"), row<Rewarded<CiderDReward>>("CIDEr-D"),
                   row<Rewarded<EntailmentReward>>("With entailment"));
}
