// With MISTAKE defined, this must fail to compile with the message that tests/CMakeLists.txt expects.
#include <vtx/captioning.hpp>
#include <vtx/retrieval.hpp>

using namespace vtx;

struct Sound {
  using Model = DualEncoder<clip::ViTB32, MeanPool>;
  using Loss = Contrastive<Cosine>;
  using Frames = Uniform<8>;
  using Metrics = MetricSet<MedianRank>;
};
struct SwappedTowers : Sound {
  using Model = DualEncoder<Towers<MultilingualBert, ViTB16>, MeanPool>;
};
struct BareSimilarity : Sound {
  using Loss = MultiGrained;
};
struct WrongTemporal : Sound {
  using Model = DualEncoder<clip::ViTB32, Cosine>;
};
struct BareSchedule : Sound {
  using Model = VnsGru<ViTB16, Keywords::target>;
  using Loss = Fixed<4>;
};

#ifndef MISTAKE
#define MISTAKE Sound
#endif

Row composed() { return row<MISTAKE>("Row"); }
