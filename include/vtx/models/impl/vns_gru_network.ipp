#include <string>
#include <vector>

#include <vtx/encoders/families.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/models/vns_gru_network.hpp>

namespace vtx {
namespace detail {

VTX_INLINE at::Tensor word_bias_of(const ClipStreams& clips) {
  return clips.streams.size() > 2 ? clips.streams[2].rows : at::Tensor();
}

}  // namespace detail

class VnsGruNetwork::Decoder : public StepDecoder {
 public:
  Decoder(const VnsGruNetwork& network, const ClipStreams& clips)
      : network_(network),
        first_input_(network.first_input(clips)),
        bias_{detail::word_bias_of(clips),
              at::arange(clips.size(), first_input_.options().dtype(at::kLong))} {
    const std::vector<at::Tensor> no_masks = network.masks_of({});
    for (std::size_t layer = 0; layer < states_.size(); ++layer) {
      contexts_[layer] = network.context_of(layer, clips, no_masks);
      states_[layer] = at::zeros_like(first_input_);
    }
  }

  at::Tensor first_logits() override { return advance(first_input_); }

  at::Tensor next_logits(std::span<const std::int64_t> parents,
                         std::span<const std::int64_t> tokens) override {
    const at::Tensor rows = index_tensor(parents, first_input_);
    for (std::size_t layer = 0; layer < states_.size(); ++layer) {
      auto& [factors, video, masks] = contexts_[layer];
      for (at::Tensor* kept : {&factors, &video, &masks, &states_[layer]})
        *kept = kept->index_select(0, rows);
    }
    bias_.rows = bias_.rows.index_select(0, rows);
    return advance(network_.word_input(index_tensor(tokens, rows)));
  }

 private:
  at::Tensor advance(at::Tensor x) {
    for (std::size_t layer = 0; layer < states_.size(); ++layer) {
      x = states_[layer] =
          kernels::semantic_gru(Ragged::of_equal(x.unsqueeze(1)), states_[layer], contexts_[layer],
                                network_.layers_[layer].cell, network_.dtype_);
    }
    return bias_.added_to(network_.table_.logits(network_.query(x)));
  }

  const VnsGruNetwork& network_;
  at::Tensor first_input_;
  kernels::WordBias bias_;
  std::array<kernels::GruContext, 2> contexts_;
  std::array<at::Tensor, 2> states_;
};

VTX_INLINE VnsGruNetwork::VnsGruNetwork(const VnsGruShape& shape, const at::Tensor& word_vectors,
                                        at::ScalarType dtype, Random random)
    : shape_(shape),
      dtype_(dtype),
      vectors_(register_buffer("word_vectors", word_vectors.to(at::kFloat).clone())),
      table_(vectors_, dtype) {
  const auto [visual, semantic, hidden, factor] = shape;
  const auto matrices = [&](const std::string& name, at::IntArrayRef sizes) {
    return register_parameter(name, glorot_normal(sizes, random.fork(name)));
  };
  from_video_ = matrices("from_video", {visual, hidden});
  from_word_ = matrices("from_word", {vectors_.size(1), hidden});
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    const std::string layer = std::format("layer{}_", index);
    for (std::size_t g = 0; g < 3; ++g) {
      const std::string gate = layer + "zrc"[g] + "_";
      const at::Tensor side_by_side =
          at::cat(glorot_normal({3, semantic, factor}, random.fork(gate)).unbind(), 1);
      layers_[index].gates[g] = {register_parameter(gate + "semantic", side_by_side),
                                 matrices(gate + "video_down", {visual, factor}),
                                 matrices(gate + "video_up", {factor, hidden})};
    }
    layers_[index].cell = {matrices(layer + "down", {6, hidden, factor}),
                           matrices(layer + "up", {6, factor, hidden}),
                           register_parameter(layer + "gain", at::ones({3, hidden})),
                           register_parameter(layer + "bias", at::zeros({3, hidden}))};
  }
}

VTX_INLINE void VnsGruNetwork::to(c10::Device device, bool non_blocking) {
  CaptionNetwork::to(device, non_blocking);
  table_ = kernels::WordTable(vectors_, dtype_);
}

// All are held for a whole caption. The output's comes first. Then each layer has those of its three gates
// for s and v, and one with those of all its gates for x and h.
VTX_INLINE std::vector<at::Tensor> VnsGruNetwork::masks_of(KeyedDropout dropout) const {
  const auto [v, s, h, factor] = shape_;
  return dropout.masks({h, s, v, s, v, s, v, 6 * h, s, v, s, v, s, v, 6 * h}, vectors_.device());
}

VTX_INLINE kernels::GruContext VnsGruNetwork::context_of(std::size_t layer, const ClipStreams& clips,
                                                         std::span<const at::Tensor> masks) const {
  const at::Tensor &visual = clips.streams.at(0).rows, &semantic = clips.streams.at(1).rows;
  const auto own = masks.subspan(1 + 7 * layer, 7);
  std::vector<at::Tensor> factors(6), video;
  for (std::size_t g = 0; g < 3; ++g) {
    const Gate& gate = layers_[layer].gates[g];
    const auto parts = kernels::row_product(semantic, gate.semantic, dtype_, own[2 * g]).chunk(3, 1);
    factors[g] = parts[0];
    factors[3 + g] = parts[1];
    const at::Tensor low = kernels::row_product(visual, gate.video_down, dtype_, own[2 * g + 1]);
    video.push_back(kernels::row_product(low * parts[2], gate.video_up, dtype_));
  }
  const at::Tensor of_cell = own[6].defined() ? own[6] : visual.new_ones({clips.size(), 6 * shape_.hidden});
  return {at::stack(factors, 1), at::stack(video, 1), of_cell.unflatten(1, {6, shape_.hidden})};
}

VTX_INLINE at::Tensor VnsGruNetwork::first_input(const ClipStreams& clips) const {
  return kernels::row_product(clips.streams.at(0).rows, from_video_, dtype_);
}

VTX_INLINE at::Tensor VnsGruNetwork::word_input(const at::Tensor& tokens) const {
  return kernels::row_product(vectors_.index_select(0, tokens), from_word_, dtype_);
}

VTX_INLINE at::Tensor VnsGruNetwork::query(const at::Tensor& state, const at::Tensor& mask) const {
  return kernels::row_product(state, from_word_.t(), dtype_, mask);
}

VTX_INLINE at::Tensor VnsGruNetwork::token_losses(const ClipStreams& clips, const Ragged& captions,
                                                  KeyedDropout dropout) const {
  const ClipStreams inputs = inputs_of(clips);
  const Ragged tokens = captions.on(vectors_.device());
  const std::vector<at::Tensor> masks = masks_of(dropout);
  const at::Tensor first = first_input(inputs), no_state = at::zeros_like(first.detach());
  const at::Tensor starts = index_tensor(std::span(tokens.offsets).first(tokens.size()), first);
  at::Tensor x = word_input(tokens.rows.roll(1)).index_copy_(0, starts, first);
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
    x = kernels::semantic_gru(tokens.with(x), no_state, context_of(layer, inputs, masks), layers_[layer].cell,
                              dtype_);
  }
  const at::Tensor owners = tokens.owners();
  const at::Tensor mask = masks[0].defined() ? masks[0].index_select(0, owners) : masks[0];
  return table_.cross_entropy(query(x, mask), tokens.rows, {detail::word_bias_of(inputs), owners});
}

VTX_INLINE std::unique_ptr<StepDecoder> VnsGruNetwork::start(const ClipStreams& clips) const {
  return std::make_unique<Decoder>(*this, inputs_of(clips));
}

VTX_INLINE SavedWordNetwork::SavedWordNetwork(const Json& description, const Path& folder)
    : vocabulary(member<Words>(description, "vocabulary")),
      hidden_width(families::read_size(description, "hidden_width", 0, 1 << 13)),
      factor_width(families::read_size(description, "factor_width", 0, 1 << 10)),
      file_(folder / detail::captioner_weights_file),
      stored_(read_tensors(file_).tensors) {
  word_vectors = stored_["network.word_vectors"];
  if (!word_vectors.defined() || word_vectors.dim() != 2 || word_vectors.size(0) != vocabulary.size()) {
    throw Error("{} needs network.word_vectors, with a row for each of the vocabulary's {} ids",
                file_.string(), vocabulary.size());
  }
}

}  // namespace vtx
