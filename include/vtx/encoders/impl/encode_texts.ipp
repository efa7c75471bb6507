#include <functional>
#include <vector>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/kernels/device.hpp>

namespace vtx {
namespace detail {

// Hands `take` the first text's index and the vectors of each of this rank's batches, from several threads.
// Returns the texts in those.
VTX_INLINE Share run_text_tower(const TextTower& tower, const Ragged& ids,
                                const std::function<void(std::int64_t, const Encoded&)>& take) {
  const std::int64_t batch_tokens = tower.runtime.device.is_cpu() ? 768 : 16'384;
  std::vector<std::int64_t> starts;
  for (std::int64_t i = 0; i < ids.size(); ++i) {
    if (starts.empty() || ids.offsets[i + 1] - ids.offsets[starts.back()] > batch_tokens) starts.push_back(i);
  }
  const Share batches = own_share(std::ssize(starts));
  starts.push_back(ids.size());

  const Share texts{starts[batches.first], starts[batches.last]};
  Progress progress("Encoding text", texts.size(), "texts");
  infer_on(tower.runtime.device, batches.size(), [&](std::int64_t number) {
    const std::int64_t batch = batches.first + number;
    take(starts[batch], tower.forward(ids.slice(starts[batch], starts[batch + 1])));
    progress.advance(starts[batch + 1] - starts[batch]);
  });
  return texts;
}

VTX_INLINE std::string text_features_key(const TextTower& tower, const Ragged& ids) {
  return "text " + tower.identity() + fingerprint({{"ids", ids.rows}, {"offsets", at::tensor(ids.offsets)}});
}

}  // namespace detail

VTX_INLINE Encoded encode_texts(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
                                const TensorCache& cache) {
  const Ragged ids = tower.tokenize(texts, max_tokens);
  const std::string key = cache.keeps() ? detail::text_features_key(tower, ids) : "";
  if (const auto hit = cache.get(key); on_all_ranks(hit.has_value()))
    return {hit->at("sentences"), ids.with(hit->at("tokens"))};

  Encoded all{
      at::empty({ids.size(), tower.output_width}),
      ids.with(at::empty({ids.offsets.back(), tower.output_width}, dtype_of(tower.runtime.precision)))};
  const Share own = detail::run_text_tower(tower, ids, [&](std::int64_t first, const Encoded& batch) {
    const Encoded target = all.slice(first, first + batch.size());
    target.whole.copy_(batch.whole);
    target.parts.rows.copy_(batch.parts.rows);
  });
  complete_rows(all.whole, own.size());
  complete_rows(all.parts.rows, ids.offsets[own.last] - ids.offsets[own.first]);
  if (is_first_on_machine()) cache.put(key, {{"sentences", all.whole}, {"tokens", all.parts.rows}});
  return all;
}

VTX_INLINE bool is_cached(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
                          const TensorCache& cache) {
  return cache.keeps() && cache.contains(detail::text_features_key(tower, tower.tokenize(texts, max_tokens)));
}

VTX_INLINE at::Tensor embed_sentences(const TextTower& tower, std::span<const std::string> texts) {
  at::Tensor sentences = at::empty({std::ssize(texts), tower.output_width});
  const Share own = detail::run_text_tower(
      tower, tower.tokenize(texts, tower.max_tokens), [&](std::int64_t first, const Encoded& batch) {
        sentences.slice(0, first, first + batch.size()).copy_(batch.whole);
      });
  complete_rows(sentences, own.size());
  return sentences;
}

}  // namespace vtx
