// MSVD-Indonesian, Table 3: CLIP ViT-B/32 against ViT-B/16.
//
//   ./run msvd_id_table3 --data DIR --language id
#include <vtx/retrieval.hpp>

using namespace vtx;

template <class Clip>
struct XClip : MsvdIdRecipe {
  using Model = DualEncoder<Clip, MeanPool>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "CLIP size",
                   row<XClip<clip::ViTB32>>("ViT-B/32")
                       .published({.t2v_r1 = 28.1,
                                   .t2v_r5 = 58.6,
                                   .t2v_r10 = 70.9,
                                   .v2t_r1 = 35.4,
                                   .v2t_r5 = 68.0,
                                   .v2t_r10 = 78.4}),
                   row<XClip<clip::ViTB16>>("ViT-B/16").published(MsvdIdRecipe::best));
}
