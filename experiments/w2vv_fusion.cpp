// Word2VisualVec (TRECVID 2017): one model, two fused by rank or by score, and refinement by tags.
//
//   ./run w2vv_fusion --data DIR --language id
//
// Each tower's network is trained once for all rows.
#include <vtx/word2visualvec.hpp>

using namespace vtx;

struct Single : W2vvDefaults {
  using Model = Word2VisualVec<ViTB16>;
};

template <Fusion Kind, TagSources Tags = TagSources{}>
struct Pairing : W2vvDefaults {
  using Model = Word2VisualVec<Fused<ViTB16, DinoV2Small>>;
  static constexpr Fusion fusion = Kind;
  static constexpr TagSources refinement = Tags;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, w2vv_table("Fusion and refinement"), row<Single>("Single model"),
                   row<Pairing<Fusion::ranks>>("Rank fusion"), row<Pairing<Fusion::scores>>("Score fusion"),
                   row<Pairing<Fusion::scores, {.classifier = true, .concepts = true}>>("+ classifier tags"),
                   row<Pairing<Fusion::scores, {.classifier = true, .concepts = true, .neighbours = true}>>(
                       "+ neighbour votes"));
}
