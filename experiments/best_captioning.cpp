// The best captioner that two cores can train, one idea a row. The last row is the recipe.
//
//   ./run best_captioning --data DIR --language id
//
// If DIR has English captions too, the last three rows write both languages.
#include <vtx/captioning.hpp>

using namespace vtx;

struct Baseline {
  using Model = VnsGru<ViTB16, Keywords::target>;
  using Loss = CrossEntropy<Fixed<4>>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, RougeL, CiderD>;
  static constexpr VnsGruOptions options{.epochs = 20, .teacher_share = 0.5, .min_count = 2};
};

struct Retrieving : Baseline {
  using Model = RetrievingGru<Fused<ViTB16, DinoV2Small>>;
  using Loss = CrossEntropy<AllCaptions>;
  static inline const RetrievingGruOptions options;
};

struct Bilingual : Retrieving {
  static inline const RetrievingGruOptions options{.languages = "id en"};
};

struct Reinforced : Bilingual {
  // Few samples beat the greedy caption, so as a baseline it would push nearly all of them down.
  static constexpr SelfCriticalOptions stage{.epochs = 6,
                                             .samples = 6,
                                             .learning_rate = 3e-4,
                                             .cross_entropy_share = 0.1,
                                             .baseline = RewardBaseline::other_samples};
  using Reinforcement = SelfCritical<CiderDReward, stage>;
};

struct Best : Reinforced {
  using Choice = ByConsensus<ConsensusOptions{.beams = 64, .samples = 0, .fluency = 0.02}>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv,
                   {.title = "Best captioning",
                    .examples = 3,
                    .seeds = 3,
                    .columns = {"bleu4", "rouge_l", "cider_d", "en_cider_d", "distinct_share", "copied_share",
                                "human_cider_d"}},
                   row<Baseline>("VNS-GRU").altered(first_towers), row<Retrieving>("+ retrieved captions"),
                   row<Bilingual>("+ second language"), row<Reinforced>("+ self-critical training"),
                   row<Best>("+ consensus"));
}
