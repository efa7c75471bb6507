#include <algorithm>

#include <ATen/ATen.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/padding.hpp>
#include <vtx/kernels/device.hpp>

namespace vtx {

VTX_INLINE Ragged fill_up(const Ragged& sequences, const at::Tensor& filler, std::int64_t length) {
  Ragged filled;
  std::vector<std::int64_t> rows;
  for (std::int64_t i = 0; i < sequences.size(); ++i) {
    const std::int64_t own = sequences.length(i);
    for (std::int64_t position = 0; own > 0 && position < std::max(own, length); ++position)
      rows.push_back(position < own ? sequences.offsets[i] + position : sequences.offsets.back());
    filled.offsets.push_back(std::ssize(rows));
  }
  filled.rows = at::cat({sequences.rows, filler}).index_select(0, index_tensor(rows, filler));
  return filled;
}

VTX_INLINE PaddedIds::PaddedIds(const Ragged& ids, std::int64_t length) : both(ids), texts_(ids.size()) {
  std::vector<std::int64_t> short_texts;
  for (std::int64_t text = 0; text < texts_; ++text) {
    const std::int64_t own = ids.length(text), copy = both.offsets.back();
    for (std::int64_t position = 0; position < length; ++position)
      rows_.push_back((position < own ? ids.offsets[text] : copy) + position);
    if (own == length) continue;
    short_texts.push_back(text);
    both.offsets.push_back(copy + length);
  }
  both.rows = at::cat({ids.rows, fill_up(ids.select(short_texts), ids.rows.new_zeros({1}), length).rows});
}

VTX_INLINE Encoded PaddedIds::merge(const Encoded& output) const {
  const at::Tensor rows = output.parts.rows.index_select(0, index_tensor(rows_, output.whole));
  return {output.whole.slice(0, 0, texts_), Ragged::of_equal(rows.unflatten(0, {texts_, -1}))};
}

VTX_INLINE Encoded encode_padded_texts(const TextTower& tower, std::span<const std::string> texts, int length,
                                       const TensorCache& cache) {
  const Ragged ids = tower.tokenize(texts, length);
  const std::string key =
      cache.keeps() ? std::format("padded text {} {} {}", length, tower.identity(),
                                  fingerprint({{"ids", ids.rows}, {"ends", at::tensor(ids.offsets)}}))
                    : "";
  if (const auto hit = cache.get(key); on_all_ranks(hit.has_value()))
    return {hit->at("sentences"), Ragged::of_equal(hit->at("tokens"))};

  const std::int64_t count = ids.size(),
                     batch = std::max(1, (tower.runtime.device.is_cpu() ? 576 : 8192) / length);
  const at::Tensor tokens = at::empty({count, length, tower.output_width}, dtype_of(tower.runtime.precision));
  Encoded all{at::empty({count, tower.output_width}), Ragged::of_equal(tokens)};
  const Share share = own_share(count, batch);
  Progress progress("Encoding padded text", share.size(), "texts");
  infer_on(tower.runtime.device, (share.size() + batch - 1) / batch, [&](std::int64_t number) {
    const std::int64_t first = share.first + number * batch, last = std::min(first + batch, count);
    const PaddedIds padded(ids.slice(first, last), length);
    const Encoded own = padded.merge(tower.forward(padded.both)), target = all.slice(first, last);
    target.whole.copy_(own.whole);
    target.parts.rows.copy_(own.parts.rows);
    progress.advance(last - first);
  });
  complete_rows(all.whole, share.size());
  complete_rows(tokens, share.size());
  if (is_first_on_machine()) cache.put(key, {{"sentences", all.whole}, {"tokens", tokens}});
  return all;
}

VTX_INLINE at::Tensor encode_blank_frame(const VisualTower& tower) {
  if (tower.reads_whole_clips()) {
    throw Error(
        "unmasked scoring pads clips with blank frames, and this visual tower reads whole clips; use "
        "masked scoring");
  }
  const int size = tower.preprocessing.resize.size;
  const at::Tensor colour = 255 * at::tensor(at::ArrayRef<float>(tower.preprocessing.mean));
  return tower.forward(upload(colour, tower.runtime.device).repeat({1, size, size, 1}));
}

}  // namespace vtx
