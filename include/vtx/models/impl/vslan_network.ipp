#include <numeric>
#include <tuple>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/kernels/cells.hpp>
#include <vtx/kernels/celu_norm.hpp>
#include <vtx/models/vslan_network.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

// The decoder's steps in one forward pass, whether it learns or writes. It has a row for each caption.
class VslanNetwork::Recurrence {
 public:
  struct Masks {
    at::Tensor fed_back, inner, attended;
  };

  // `context` is G + p.
  Recurrence(const VslanNetwork& network, const Ragged& memory, std::vector<std::int64_t> clips,
             const at::Tensor& context)
      : attention_(network.attention_->over(memory)),
        from_state_(network.from_state_->repeated()),
        merge_(network.merge_->repeated()),
        gate_(network.output_->repeated()),
        norm_(*network.norm_),
        clips_(std::move(clips)),
        context_(context),
        hidden_(at::zeros_like(context)),
        cell_(hidden_),
        output_(hidden_) {}

  // The next o of the first rows, as many as `word_gates` has.
  at::Tensor advance(const at::Tensor& word_gates, const Masks& masks = {}) {
    clips_.resize(word_gates.size(0));
    for (at::Tensor* kept : states()) *kept = leading_rows(*kept, std::ssize(clips_));
    const at::Tensor input = at::cat({context_ + masked(output_, masks.fed_back), hidden_}, 1);
    std::tie(hidden_, cell_) = kernels::lstm_cell(from_state_(input, word_gates), cell_);
    const at::Tensor attended = masked(attention_(hidden_, clips_, masks.inner), masks.attended);
    const at::Tensor merged = norm_.forward(merge_(at::cat({hidden_, attended}, 1)));
    return output_ = at::glu(gate_(at::cat({merged, hidden_}, 1)));
  }

  void follow(std::span<const std::int64_t> parents) {
    const at::Tensor rows = index_tensor(parents, context_);
    for (at::Tensor* kept : states()) *kept = kept->index_select(0, rows);
    std::vector<std::int64_t> clips(parents.size());
    std::ranges::transform(parents, clips.begin(), [&](std::int64_t parent) { return clips_[parent]; });
    clips_ = std::move(clips);
  }

 private:
  std::array<at::Tensor*, 4> states() { return {&context_, &hidden_, &cell_, &output_}; }

  LocalAttention::Pass attention_;
  kernels::RepeatedLinear from_state_, merge_, gate_;
  const LayerNorm& norm_;
  std::vector<std::int64_t> clips_;
  at::Tensor context_, hidden_, cell_, output_;
};

class VslanNetwork::Decoder : public StepDecoder {
 public:
  Decoder(const VslanNetwork& network, const Ragged& memory, const std::vector<std::int64_t>& clips,
          const at::Tensor& context)
      : network_(network), recurrence_(network, memory, clips, context), rows_(clips.size()) {}

  at::Tensor first_logits() override { return logits_after(std::vector(rows_, Vocabulary::end)); }

  at::Tensor next_logits(std::span<const std::int64_t> parents,
                         std::span<const std::int64_t> tokens) override {
    recurrence_.follow(parents);
    return logits_after(tokens);
  }

 private:
  at::Tensor logits_after(std::span<const std::int64_t> tokens) {
    return network_.logits_->forward(
        recurrence_.advance(network_.word_gates(index_tensor(tokens, network_.words_), {})));
  }

  const VslanNetwork& network_;
  Recurrence recurrence_;
  std::size_t rows_;
};

VTX_INLINE VslanNetwork::VslanNetwork(const VslanShape& shape, at::ScalarType dtype, Random random)
    : shape_(shape) {
  const LayerMaker make{*this, dtype, random};
  const std::int64_t width = shape.width;
  encoder_ = make.part<StackedEncoder>("encoder", shape.streams, width, shape.heads);
  syntax_ = make.part<SyntaxEncoder>("syntax", shape.syntax, width);
  words_ = make.table("words", shape.words, width);
  from_word_ = make.dense("from_word", width, 4 * width);
  from_state_ = make.dense("from_state", 2 * width, 4 * width, /*biased=*/false);
  attention_ = make.part<LocalAttention>("attention", width, shape.heads);
  merge_ = make.dense("merge", 2 * width, width);
  norm_ = make.norm("norm", width);
  output_ = make.dense("output", 2 * width, 2 * width);
  logits_ = make.dense("logits", width, shape.words);
}

VTX_INLINE Encoded VslanNetwork::encode(const ClipStreams& clips, const RowDropout& dropout) const {
  return encoder_->forward(clips.on(words_.device(), clips.streams.size()).streams, dropout);
}

VTX_INLINE at::Tensor VslanNetwork::word_gates(const at::Tensor& tokens, const RowDropout& dropout) const {
  return from_word_->forward(dropout(at::celu(at::embedding(words_, tokens), kernels::celu_alpha)));
}

VTX_INLINE at::Tensor VslanNetwork::word_losses(const Ragged& memory, std::span<const std::int64_t> clips,
                                                const at::Tensor& context, const Ragged& captions,
                                                const RowDropout& dropout) const {
  const StepOrder steps(captions);
  const RowDropout of_tokens = dropout.over(steps);
  const auto masks = [&](std::string_view place) {
    return steps.split(of_tokens.fork(place).mask(shape_.width, words_.device()));
  };
  const auto fed_back = masks("fed back"), attended = masks("attended"),
             inner = steps.split(attention_->inner_mask(of_tokens));
  static_assert(Vocabulary::end == 0, "the end token also starts a caption");
  const at::Tensor previous = captions.rows.roll(1) * (captions.positions() > 0);
  const auto gates = steps.split(word_gates(steps.arrange(previous), of_tokens.fork("word")));

  std::vector<std::int64_t> sorted_clips(clips.size());
  std::ranges::transform(steps.sequences, sorted_clips.begin(), [&](std::int64_t i) { return clips[i]; });
  Recurrence recurrence(*this, memory, std::move(sorted_clips), steps.sorted(context));
  std::vector<at::Tensor> outputs(gates.size());
  for (std::size_t step = 0; step < gates.size(); ++step)
    outputs[step] = recurrence.advance(gates[step], {fed_back[step], inner[step], attended[step]});

  const at::Tensor logits = logits_->forward(of_tokens.fork("output")(at::cat(outputs)));
  return steps.restore(at::cross_entropy_loss(logits, steps.arrange(captions.rows), {}, at::Reduction::None));
}

VTX_INLINE TokenLosses VslanNetwork::losses(const CaptionBatch& batch) const {
  const auto [rate, keys] = batch.dropout;
  RowDropout of_clips{rate};
  std::vector<std::int64_t> distinct, clips;
  for (std::size_t caption = 0; caption < batch.owners.size(); ++caption) {
    if (distinct.empty() || distinct.back() != batch.owners[caption]) {
      distinct.push_back(batch.owners[caption]);
      if (rate > 0) of_clips.keys.push_back(batch.clip_keys[caption]);
    }
    clips.push_back(std::ssize(distinct) - 1);
  }
  const auto [summaries, memory] = encode(batch.clips.select(distinct), of_clips);
  const at::Tensor video = summaries.index_select(0, index_tensor(clips, summaries));
  const SyntaxEncoder::Reading syntax =
      batch.tags.defined()
          ? syntax_->read(video, batch.captions.with(batch.tags).on(words_.device()), keys, batch.progress)
          : SyntaxEncoder::Reading{syntax_->plan(video)};
  return {word_losses(memory, clips, video + syntax.codes, batch.captions.on(words_.device()),
                      {rate, {keys.begin(), keys.end()}}),
          syntax.losses};
}

VTX_INLINE at::Tensor VslanNetwork::token_losses(const ClipStreams& clips, const Ragged& captions,
                                                 KeyedDropout dropout) const {
  std::vector<std::int64_t> owners(captions.size());
  std::ranges::iota(owners, 0);
  return losses({.clips = clips,
                 .owners = owners,
                 .captions = captions,
                 .dropout = dropout,
                 .clip_keys = dropout.keys})
      .words;
}

VTX_INLINE std::unique_ptr<StepDecoder> VslanNetwork::start_drawn(const ClipStreams& clips,
                                                                  std::span<const Random> keys) const {
  const auto [summaries, memory] = encode(clips, {});
  std::vector<std::int64_t> owners(keys.empty() ? clips.size() : keys.size());
  for (std::size_t row = 0; row < owners.size(); ++row) owners[row] = row * clips.size() / owners.size();
  const at::Tensor video = summaries.index_select(0, index_tensor(owners, summaries));
  return std::make_unique<Decoder>(*this, memory, owners, video + syntax_->plan(video, keys));
}

}  // namespace vtx
