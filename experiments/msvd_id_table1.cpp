// MSVD-Indonesian, Table 1: X-CLIP with and without its temporal encoder.
//
//   ./run msvd_id_table1 --data DIR --language id
#include <vtx/retrieval.hpp>

using namespace vtx;

template <class Temporal>
struct XClip : MsvdIdRecipe {
  using Model = DualEncoder<clip::ViTB16, Temporal>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Temporal encoder",
                   row<XClip<FrameTransformer>>("Temporal transformer")
                       .published({.t2v_r1 = 32.2,
                                   .t2v_r5 = 62.9,
                                   .t2v_r10 = 74.3,
                                   .v2t_r1 = 39.9,
                                   .v2t_r5 = 71.6,
                                   .v2t_r10 = 82.6}),
                   row<XClip<MeanPool>>("No temporal encoder").published(MsvdIdRecipe::best));
}
