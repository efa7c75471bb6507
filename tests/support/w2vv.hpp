#pragma once

#include <vtx/word2visualvec.hpp>

namespace vtx::test {

inline constexpr TagSources all_tags{.classifier = true, .concepts = true, .neighbours = true};

struct TinyW2vv : W2vvDefaults {
  using Model = Word2VisualVec<Fused<AnyVisual, AnyVisual>, multi_scale, AnyText>;
  static constexpr W2vvOptions options{.epochs = 12,
                                       .batch_size = 8,
                                       .learning_rate = 1e-2,
                                       .plateau = 9,
                                       .hidden_width = 32,
                                       .gru_width = 16,
                                       .word_width = 8,
                                       .min_count = 2};
};

struct TinyW2vvPlusPlus : TinyW2vv {
  using Model = W2vvPlusPlus<Fused<AnyVisual, AnyVisual>, multi_scale, AnyText>;
  using Loss = HardestNegative<>;
};

template <TagUse Tags>
struct TinyLstm {
  using Model = ShowAndTell<AnyVisual, AnyText>;
  using Loss = CrossEntropy<>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<CiderD>;
  static constexpr TagUse tags = Tags;
  static constexpr LstmCaptionOptions options{.epochs = 25,
                                              .batch_size = 8,
                                              .learning_rate = 2e-2,
                                              .dropout = 0.1,
                                              .hidden_width = 32,
                                              .word_width = 16,
                                              .min_count = 1,
                                              .beams = 4};
};

}  // namespace vtx::test
