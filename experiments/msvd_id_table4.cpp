// MSVD-Indonesian, Table 4: VNS-GRU without and with the semantic concept tagger.
//
//   ./run msvd_id_table4 --data DIR --language id
//
// The paper's tagger has English keywords, so DIR needs English captions too. It leaves Indonesian keywords
// open; they are the row in between.
#include <vtx/captioning.hpp>

using namespace vtx;

template <Keywords Language>
struct Tagged {
  using Model = VnsGru<ViTB16, Language>;
  using Loss = CrossEntropy<Fixed<4>>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, MeteorEn, RougeL, CiderD>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Semantic concept tagger",
                   row<Tagged<Keywords::none>>("No tagger")
                       .published({.bleu4 = 38.30, .meteor_en = 32.02, .rouge_l = 65.07, .cider_d = 84.48}),
                   row<Tagged<Keywords::target>>("Target-language keywords"),
                   row<Tagged<Keywords::english>>("English keywords")
                       .published({.bleu4 = 58.68, .meteor_en = 40.33, .rouge_l = 76.84, .cider_d = 126.65}));
}
