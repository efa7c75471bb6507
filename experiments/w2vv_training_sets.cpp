// Word2VisualVec (TRECVID 2017): the choice and the mixture of training sets.
//
//   ./run w2vv_training_sets --data MSR-VTT --train TGIF --test TRECVID --language en
//   ./run w2vv_training_sets --data DIR --language id
//
// The first set is that of --data, which also validates, and the second is that of --train. Without --train
// they are the halves of DIR's training split.
#include <vtx/word2visualvec.hpp>

using namespace vtx;

struct W2vv : W2vvDefaults {
  using Model = Word2VisualVec<ViTB16>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, w2vv_table("Training sets"),
                   row<W2vv>("First set").altered(first_training_set),
                   row<W2vv>("Second set").altered(second_training_set), row<W2vv>("Mixture"));
}
