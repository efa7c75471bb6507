// MSVD-Indonesian, Table 2: pretrained against random visual and text towers.
//
//   ./run msvd_id_table2 --data DIR --language id
//
// A random text tower has no use for CLIP's English vocabulary, and reads IndoBERT's.
#include <vtx/retrieval.hpp>

using namespace vtx;

using Visual = clip::ViTB16::Visual;
using Text = clip::ViTB16::Text;
using RandomVisual = Untrained<Visual>;
using RandomText = Untrained<Text, IndoBertVocabulary>;

template <class VisualType, class TextType>
struct XClip : MsvdIdRecipe {
  using Model = DualEncoder<Towers<VisualType, TextType>, MeanPool>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Pretrained towers", row<XClip<RandomVisual, RandomText>>("Both random"),
                   row<XClip<RandomVisual, Text>>("Random visual"),
                   row<XClip<Visual, RandomText>>("Random text")
                       .published({.t2v_r1 = 12.7,
                                   .t2v_r5 = 34.7,
                                   .t2v_r10 = 47.7,
                                   .v2t_r1 = 9.2,
                                   .v2t_r5 = 33.5,
                                   .v2t_r10 = 48.1}),
                   row<XClip<Visual, Text>>("Both pretrained").published(MsvdIdRecipe::best));
}
