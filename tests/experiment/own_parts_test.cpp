// All that an experiment file may define for itself, with no edit to the library.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/colour_run.hpp"

#ifdef VTX_WITH_FFMPEG

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using test::ColourRun;

namespace {

class MeanColour : public VisualTower {
 public:
  static constexpr std::string_view kind = "mean-colour";
  explicit MeanColour(Random random) : mixing_(register_parameter("mixing", random_normal({3, 12}, random))) {
    preprocessing = {{.size = 8}, imagenet_mean, imagenet_deviation};
    output_width = 12;
  }
  at::Tensor forward(const at::Tensor& pixels) const override {
    return normalise(pixels).mean({1, 2}).matmul(mixing_).tanh();
  }

 private:
  at::Tensor mixing_;
};

class BagOfTokens : public TextTower {
 public:
  static constexpr std::string_view kind = "bag-of-tokens";
  explicit BagOfTokens(Random random) : TextTower(Tokenizer::load(test::tiny_tower("bert"))) {
    max_tokens = 32;
    output_width = 24;
    table_ = register_parameter("table", random_normal({std::ssize(tokenizer), output_width}, random));
  }
  Encoded forward(const Ragged& ids) const override {
    const Ragged tokens = ids.with(at::embedding(table_, ids.rows));
    return {tokens.means(), tokens};
  }

 private:
  at::Tensor table_;
};

class AddedPositions : public TemporalEncoder {
 public:
  static constexpr std::string_view kind = "added-positions";
  explicit AddedPositions(const HeadShape& shape)
      : positions_(register_parameter("positions", at::zeros({shape.max_frames, shape.width}))) {}
  Ragged forward(const Ragged& frames, at::ScalarType /*dtype*/) const override {
    return frames.with(frames.rows + positions_.index_select(0, frames.positions()));
  }

 private:
  at::Tensor positions_;
};

class WeightedCosine : public Similarity {
 public:
  static constexpr std::string_view kind = "weighted-cosine";
  explicit WeightedCosine(const HeadShape& shape)
      : gains_(register_parameter("gains", at::ones({shape.width}))) {}
  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType /*dtype*/) const override {
    return at::matmul(texts.whole * gains_, clips.whole.t());
  }

 private:
  at::Tensor gains_;
};

struct TextToClipLoss {
  using Score = WeightedCosine;
  static inline int calls = 0, killed_at = 0;
  static at::Tensor loss(const at::Tensor& logits, const at::Tensor& owners) {
    if (++calls == killed_at) throw Error("killed");
    return at::cross_entropy_loss(logits, owners);
  }
};

struct AllOwn : test::TinyXClip {
  using Model = DualEncoder<Towers<MeanColour, BagOfTokens>, AddedPositions>;
  using Loss = TextToClipLoss;
};

}  // namespace

TEST_CASE_METHOD(ColourRun, "Towers, a temporal encoder and a loss from one file train, resume and reload") {
  visual = text = "";
  const auto train = [&](int killed_at) {
    TextToClipLoss::calls = 0;
    TextToClipLoss::killed_at = killed_at;
    return run({"--freeze", "none", "--checkpoint-every", "1", "--set", "untrained_learning_rate=0.01"},
               {row<AllOwn>("Row")});
  };
  const auto all_weights = [&] {
    return saved_weights() + read_bytes(model / "visual.safetensors") +
           read_bytes(model / "text.safetensors");
  };
  const Json results = train(0);
  const int updates = TextToClipLoss::calls;
  const std::string weights = all_weights();
  CHECK(results.at_pointer("/rows/0/metrics/t2v_r1").to_number<double>() > 70);  // chance is 12.5

  CHECK_THROWS_WITH(train(7), "killed");
  train(0);
  CHECK(TextToClipLoss::calls == updates - 6);
  CHECK((all_weights() == weights));

  CHECK_THROWS_WITH(load_retriever(model, {}), ContainsSubstring("is not the library's"));
  const auto saved = load_retriever(model, {},
                                    {.temporal = {PartFactory<TemporalEncoder>::of<AddedPositions>()},
                                     .similarity = {PartFactory<Similarity>::of<WeightedCosine>()},
                                     .visual = {OwnTower<VisualTower>::of<MeanColour>()},
                                     .text = {OwnTower<TextTower>::of<BagOfTokens>()}});
  CHECK(evaluate(*saved) == results.at_pointer("/rows/0/details/t2v_ranks"));
  const TensorMap state = state_of(*saved);
  CHECK(state.at("head.temporal.positions").count_nonzero().item<int>() > 0);
  CHECK(state.at("head.similarity.gains").ne(1).all().item<bool>());
  CHECK(!state.at("visual.mixing").equal(MeanColour(Random{0}.fork("visual")).parameters().front()));
}

TEST_CASE_METHOD(ColourRun, "A tower of one's own can stay frozen, and no option replaces it") {
  text = "";
  CHECK_THROWS_WITH(run({}, {row<AllOwn>("Row")}), ContainsSubstring("defines its own visual tower"));
  visual = "";
  TextToClipLoss::killed_at = 0;
  run({"--epochs", "1"}, {row<AllOwn>("Row")});
  CHECK(read_tensors(model / "visual.safetensors")
            .tensors.at("mixing")
            .equal(MeanColour(Random{0}.fork("visual")).parameters().front()));
}

#endif
