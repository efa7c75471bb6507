// Two visual towers under one multilingual text tower: DINOv2-small against an ImageNet ViT-B/16.
//
//   ./run visual_towers --data DIR --language id
//
// Neither shares the text tower's space, so the towers stay frozen and each learns a projection.
#include <vtx/retrieval.hpp>

using namespace vtx;

template <class Visual>
struct XClip : MsvdIdRecipe {
  using Model = DualEncoder<Towers<Visual, MultilingualClipText>, MeanPool>;
  static constexpr RetrievalOptions options = projected_options;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Visual tower", row<XClip<DinoV2Small>>("DINOv2-small"),
                   row<XClip<ViTB16>>("ViT-B/16"));
}
