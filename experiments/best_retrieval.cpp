// The best retrieval that frozen towers and a few hundred clips give, one idea a row. The last is the recipe.
//
//   ./run best_retrieval --data DIR --language id
//
// The last two rows also read the training clips' English captions, if DIR has any.
#include <vtx/retrieval.hpp>

using namespace vtx;

struct AlignedStart : LinearHeadRecipe {
  static constexpr RetrievalOptions options = [] {
    RetrievalOptions changed = LinearHeadRecipe::options;
    changed.start_aligned = true;
    changed.learning_rate = 1e-5;
    return changed;
  }();
};

template <class Visual, class Text, AlignedOptions Options>
struct ClosedForm {
  using Model = Aligned<Visual, Text>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
  static constexpr AlignedOptions options = Options;
};
template <AlignedOptions Options>
using Single = ClosedForm<ViTB16, MultilingualClipText, Options>;
template <AlignedOptions Options>
using Several =
    ClosedForm<Fused<ViTB16, DinoV2Small>, Fused<MultilingualClipText, MultilingualMiniLm>, Options>;

int main(int argc, char** argv) {
  return run_table(
      argc, argv,
      {.title = "Best retrieval",
       .examples = 3,
       .seeds = 3,
       .columns = {"t2v_r1", "t2v_r5", "t2v_r10", "t2v_median_rank", "v2t_r1", "en_t2v_r1"}},
      row<LinearHeadRecipe>("Contrastive head").altered(first_towers),
      row<AlignedStart>("+ aligned start").altered(first_towers),
      row<Single<{.beta = 0, .concepts = 0, .words = 0, .bilingual = false, .distil = false}>>("Closed form"),
      row<Single<{.concepts = 0, .words = 0, .bilingual = false, .distil = false}>>("+ QB-Norm"),
      row<Several<{.concepts = 0, .words = 0, .bilingual = false, .distil = false}>>("+ fused towers"),
      row<Several<{.words = 0, .bilingual = false, .distil = false}>>("+ concepts"),
      row<Several<{.bilingual = false, .distil = false}>>("+ word matching"),
      row<Several<{.distil = false}>>("+ source captions"), row<Several<{}>>("+ distillation"));
}
