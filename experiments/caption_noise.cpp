// Plain against robust training, when a share of the training captions are those of other clips.
//
//   ./run caption_noise --data DIR --language id
#include <vtx/retrieval.hpp>

using namespace vtx;

struct Robust : LinearHeadRecipe {
  static constexpr RetrievalOptions options = [] {
    RetrievalOptions changed = LinearHeadRecipe::options;
    changed.robust = true;
    return changed;
  }();
};

int main(int argc, char** argv) {
  return run_table(argc, argv,
                   {.title = "Noisy captions",
                    .seeds = 3,
                    .columns = {"t2v_r1", "t2v_r5", "t2v_r10", "t2v_median_rank", "v2t_r1"}},
                   row<LinearHeadRecipe>("Plain"),
                   with_corrupted_captions(row<LinearHeadRecipe>("Plain, 20% wrong"), 0.2),
                   with_corrupted_captions(row<LinearHeadRecipe>("Plain, 40% wrong"), 0.4),
                   row<Robust>("Robust"), with_corrupted_captions(row<Robust>("Robust, 20% wrong"), 0.2),
                   with_corrupted_captions(row<Robust>("Robust, 40% wrong"), 0.4));
}
