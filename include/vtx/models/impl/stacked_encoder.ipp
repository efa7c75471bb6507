#include <format>
#include <numeric>

#include <ATen/ATen.h>

#include <vtx/kernels/celu_norm.hpp>
#include <vtx/models/stacked_encoder.hpp>

namespace vtx {

namespace detail {

// Each clip's items of every stream, as one sequence.
VTX_INLINE Ragged join_streams(std::span<const Ragged> streams) {
  Ragged joined;
  std::vector<std::int64_t> sources;
  for (std::int64_t clip = 0; clip < streams.front().size(); ++clip) {
    for (std::int64_t first = 0; const Ragged& stream : streams) {
      for (std::int64_t row = stream.offsets[clip]; row < stream.offsets[clip + 1]; ++row)
        sources.push_back(first + row);
      first += stream.offsets.back();
    }
    joined.offsets.push_back(std::ssize(sources));
  }
  std::vector<at::Tensor> rows(streams.size());
  std::ranges::transform(streams, rows.begin(), &Ragged::rows);
  joined.rows = at::cat(rows).index_select(0, index_tensor(sources, rows.front()));
  return joined;
}

}  // namespace detail

VTX_INLINE StackedEncoder::StackedEncoder(std::span<const std::int64_t> stream_widths, std::int64_t width,
                                          std::int64_t heads, at::ScalarType dtype, Random random) {
  const LayerMaker make{*this, dtype, random};
  for (const std::int64_t stream_width : stream_widths) {
    const std::string name = std::format("stream{}_", stages_.size());
    stages_.push_back({make.dense(name + "embed", stream_width, width),
                       make.dense(name + "from_attended", width, width),
                       make.dense(name + "from_item", width, width, /*biased=*/false),
                       make.dense(name + "discount", 3 * width, width),
                       make.part<LocalAttention>(name + "attention", width, heads),
                       make.norm(name + "item_norm", width), make.norm(name + "summary_norm", width)});
  }
  join_ = make.dense("join", (std::ssize(stages_) + 1) * width, width);
  norm_ = make.norm("norm", width);
}

VTX_INLINE Encoded StackedEncoder::forward(std::span<const Ragged> streams, const RowDropout& dropout) const {
  TORCH_CHECK(streams.size() == stages_.size(), "expected ", stages_.size(), " streams, not ",
              streams.size());
  std::vector<std::int64_t> clips(streams.front().size());
  std::ranges::iota(clips, 0);
  std::vector<at::Tensor> summaries;
  std::vector<Ragged> memory;
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    const Stage& stage = stages_[index];
    const Ragged& stream = streams[index];
    const RowDropout of_clips = dropout.fork(std::to_string(index)), of_items = of_clips.over(stream);
    const Ragged items =
        stream.with(of_items.fork("embed")(at::celu(stage.embed->forward(stream.rows), kernels::celu_alpha)));
    if (summaries.empty()) summaries.push_back(items.means());
    const at::Tensor summary = summaries.back();
    const at::Tensor attended = of_clips.fork("attended")(
        stage.attention->over(items)(summary, clips, stage.attention->inner_mask(of_clips)));

    const at::Tensor change = stage.from_item->forward(
        items.rows, stage.from_attended->forward(attended).index_select(0, items.owners()));
    memory.push_back(
        items.with(stage.item_norm->forward(items.rows + of_items.fork("change", 0.6)(change.relu()))));

    const at::Tensor discount =
        stage.discount->forward(at::cat({summary, attended, summary * attended}, 1)).sigmoid();
    summaries.push_back(stage.summary_norm->forward(at::addcmul(summary, 1 - discount, attended)));
  }
  return {norm_->forward(join_->forward(at::cat(summaries, 1))), detail::join_streams(memory)};
}

}  // namespace vtx
