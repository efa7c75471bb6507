// MSVD-Indonesian, Table 5: how many captions of each clip professional learning draws.
//
//   ./run msvd_id_table5 --data DIR --language id
//
// The rows differ only after the teacher phase, so it runs once, as does the tagger.
#include <vtx/captioning.hpp>

using namespace vtx;

template <class Annotations>
struct Drawing {
  using Model = VnsGru<ViTB16, Keywords::english>;
  using Loss = CrossEntropy<Annotations>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, MeteorEn, RougeL, CiderD>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Annotation sampling",
                   row<Drawing<Fixed<2>>>("k = 2").published({.cider_d = 121.43}),
                   row<Drawing<Fixed<4>>>("k = 4").published(
                       {.bleu4 = 58.68, .meteor_en = 40.33, .rouge_l = 76.84, .cider_d = 126.65}),
                   row<Drawing<Fixed<8>>>("k = 8").published({.cider_d = 125.14}),
                   row<Drawing<Fixed<16>>>("k = 16").published({.cider_d = 125.70}),
                   row<Drawing<Exponential>>("Exponential").published({.cider_d = 122.87}));
}
