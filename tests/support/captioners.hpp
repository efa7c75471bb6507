#pragma once

#include <memory>
#include <string>
#include <vector>

#include <vtx/text/vocabulary.hpp>
#include <vtx/train/caption_task.hpp>

namespace vtx::test {

/// The simplest captioner there is, for policies that must suit any: a table of logits by clip and last word.
/// A clip's only stream is its number, and the end token also starts a caption.
class BigramCaptioner : public Captioner {
 public:
  BigramCaptioner(Words words, std::int64_t clips)
      : vocabulary_(std::move(words)), network_(std::make_shared<Network>(clips, vocabulary_.size())) {
    language = "en";
    rules = {.end = Vocabulary::end, .banned = {Vocabulary::unknown}};
  }

  /// [clips, last word, next word]
  const at::Tensor& logits() const { return network_->logits; }
  ClipStreams all_clips() const { return {{Ragged::of_equal(at::arange(logits().size(0)).unsqueeze(1))}}; }

  /// Makes the clip's next words as likely as they are in `captions`.
  void imitate(std::int64_t clip, const std::vector<std::string>& captions) const {
    const at::Tensor counts = at::full_like(logits()[clip].detach(), 1e-9);
    for (const std::string& caption : captions) {
      for (std::int64_t last = rules.end; const std::int64_t word : tokens_of(caption))
        counts[std::exchange(last, word)][word] += 1;
    }
    logits().detach()[clip].copy_(counts.log());
  }

  ClipStreams read(std::span<const Sample> /*samples*/, const TensorCache& /*cache*/) const override {
    return all_clips();
  }
  ClipStreams read(std::span<const Clip> /*clips*/, const TensorCache& /*cache*/,
                   Problems& /*problems*/) const override {
    return all_clips();
  }
  CaptionNetwork& network() const override { return *network_; }
  std::vector<std::int64_t> tokens_of(std::string_view caption) const override {
    return vocabulary_.encode(caption, rules.max_tokens);
  }
  std::string text_of(std::span<const std::int64_t> tokens) const override {
    return vocabulary_.decode(tokens);
  }

 private:
  struct Decoder : StepDecoder {
    at::Tensor logits, clips;

    Decoder(at::Tensor table, at::Tensor numbers) : logits(std::move(table)), clips(std::move(numbers)) {}
    at::Tensor first_logits() override { return logits.index({clips, at::zeros_like(clips)}); }
    at::Tensor next_logits(std::span<const std::int64_t> parents,
                           std::span<const std::int64_t> tokens) override {
      clips = clips.index_select(0, index_tensor(parents, clips));
      return logits.index({clips, index_tensor(tokens, clips)});
    }
  };

  struct Network : CaptionNetwork {
    at::Tensor logits;

    Network(std::int64_t clips, std::int64_t words)
        : logits(register_parameter("logits", at::zeros({clips, words, words}))) {}
    at::Tensor token_losses(const ClipStreams& clips, const Ragged& captions,
                            KeyedDropout /*dropout*/) const override {
      const at::Tensor last = captions.rows.roll(1) * (captions.positions() > 0);
      return at::cross_entropy_loss(
          logits.index({clips.streams[0].rows.index_select(0, captions.owners()), last}), captions.rows, {},
          at::Reduction::None);
    }
    std::unique_ptr<StepDecoder> start(const ClipStreams& clips) const override {
      return std::make_unique<Decoder>(logits, clips.streams[0].rows);
    }
  };

  JsonObject save_parts(const Path& /*folder*/) const override { return {}; }

  Vocabulary vocabulary_;
  std::shared_ptr<Network> network_;
};

}  // namespace vtx::test
