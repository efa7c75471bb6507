#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/encoders/multi_scale_sentence.hpp>
#include <vtx/kernels/cells.hpp>
#include <vtx/kernels/step_order.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {
namespace detail {

// Each sentence's rows of `table`, as `add_rows(ids, rows)` lists them. A table that learns on the CPU gets a
// sparse gradient.
template <class AddRows>
Ragged look_up_words(const at::Tensor& table, const Ragged& sentences, const AddRows& add_rows) {
  const std::span all(sentences.rows.const_data_ptr<std::int64_t>(), sentences.rows.numel());
  std::vector<std::int64_t> rows, offsets{0};
  for (std::int64_t i = 0; i < sentences.size(); ++i) {
    add_rows(all.subspan(sentences.offsets[i], sentences.length(i)), rows);
    offsets.push_back(std::ssize(rows));
  }
  return {at::embedding(table, index_tensor(rows, table), -1, false, /*sparse=*/table.is_cpu()), offsets};
}

}  // namespace detail

VTX_INLINE MultiScaleEncoder::MultiScaleEncoder(const MultiScaleShape& shape, const at::Tensor& word_vectors,
                                                at::ScalarType dtype, Random random)
    : shape_(shape), dtype_(dtype), bias_(register_parameter("bias", at::zeros({shape.width}))) {
  const auto [bag, mean, gru] = shape.scales;
  if (!bag && !mean && !gru) throw Error("a sentence encoder needs at least one scale");
  const std::int64_t words = shape.frequent_content, h = shape.gru_width, word_width = shape.word_width;
  const std::int64_t dense = (mean ? word_width : 0) + (gru ? h : 0);
  // Glorot's, for the one layer of which the bag's rows and the dense weights are parts.
  const double deviation = std::sqrt(2 / static_cast<double>((bag ? words : 0) + dense + shape.width));
  const auto part = [&](std::string_view name, at::IntArrayRef sizes) {
    return random_normal(sizes, random.fork(name)).mul_(deviation);
  };
  if (bag) bag_ = register_parameter("bag", part("bag", {words, shape.width}));
  if (mean) vectors_ = register_buffer("word_vectors", word_vectors.clone());
  if (gru) {
    gru_words_ = register_parameter(
        "gru_words", word_vectors.slice(0, 0, Vocabulary::first_word + shape.frequent).clone());
    const LayerMaker layers{*this, dtype, random};
    gru_input_ = layers.dense("gru_input", word_width, 3 * h);
    recurrent_ = layers.dense("recurrent", h, 3 * h, /*biased=*/false);
  }
  if (dense > 0)
    dense_ =
        register_module("dense", std::make_shared<Linear>(part("dense", {shape.width, dense}), at::Tensor()));
  make_trainable(*this);
}

VTX_INLINE at::Tensor MultiScaleEncoder::gru_vectors(const Ragged& sentences, KeyedDropout dropout) const {
  Ragged words =
      detail::look_up_words(gru_words_, sentences, [known = gru_words_.size(0)](auto ids, auto& rows) {
        constexpr std::size_t most_words = 32;
        if (ids.empty()) rows.push_back(Vocabulary::unknown);
        for (const std::int64_t id : ids.first(std::min(ids.size(), most_words)))
          rows.push_back(id < known ? id : Vocabulary::unknown);
      });
  const auto masks = dropout.masks({gru_words_.size(1), shape_.gru_width}, bias_.device());
  if (masks[0].defined()) words.rows = words.rows * masks[0].index_select(0, words.owners());
  const StepOrder steps(words);
  const auto inputs = steps.split(gru_input_->forward(steps.arrange(words.rows)));
  const auto recurrent = recurrent_->repeated();
  const at::Tensor mask = masks[1].defined() ? steps.sorted(masks[1]) : masks[1];

  // The first state is zero, and needs no product.
  std::vector states{kernels::gru_cell(inputs[0], at::zeros_like(inputs[0]),
                                       bias_.new_zeros({words.size(), shape_.gru_width}))};
  for (const at::Tensor& input : std::span(inputs).subspan(1)) {
    const at::Tensor state = leading_rows(states.back(), input.size(0));
    const at::Tensor read = mask.defined() ? state * leading_rows(mask, input.size(0)) : state;
    states.push_back(kernels::gru_cell(input, recurrent(read), state));
  }
  const at::Tensor all = at::cat(states);
  return shape_.averages_states ? words.with(steps.restore(all)).means() : steps.last_rows(all);
}

VTX_INLINE at::Tensor MultiScaleEncoder::forward(const Ragged& sentences, KeyedDropout dropout) const {
  const std::int64_t content_end = Vocabulary::first_word + shape_.frequent_content,
                     rare_start = Vocabulary::first_word + shape_.frequent;
  const auto is_in_bag = [&](std::int64_t id) { return id >= Vocabulary::first_word && id < content_end; };
  std::vector<at::Tensor> dense;
  if (shape_.scales.gru) dense.push_back(gru_vectors(sentences, dropout));
  if (shape_.scales.mean) {
    const Ragged words = detail::look_up_words(vectors_, sentences, [&](auto ids, auto& rows) {
      for (const std::int64_t id : ids) {
        if (is_in_bag(id) || id >= rare_start) rows.push_back(id);
      }
    });
    dense.push_back(words.means().nan_to_num(0));
  }
  at::Tensor sums = bias_.expand({sentences.size(), shape_.width});
  if (dense_) sums = sums + dense_->forward(at::cat(dense, 1).to(dtype_), {.widen = true});
  if (!shape_.scales.bag) return sums;
  const Ragged words = detail::look_up_words(bag_, sentences, [&](auto ids, auto& rows) {
    for (const std::int64_t id : ids) {
      if (is_in_bag(id)) rows.push_back(id - Vocabulary::first_word);
    }
  });
  return sums.index_add(0, words.owners(), words.rows);
}

}  // namespace vtx
