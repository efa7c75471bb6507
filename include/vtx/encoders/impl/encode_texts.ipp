#include <functional>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_texts.hpp>

namespace vtx {
namespace detail {

// Hands `take` the first text's index and the vectors of each batch, from several threads.
VTX_INLINE void run_text_tower(const TextTower& tower, const Ragged& ids,
                               const std::function<void(std::int64_t, const Encoded&)>& take) {
  constexpr std::int64_t batch_tokens = 768;
  std::vector<std::int64_t> starts;
  for (std::int64_t i = 0; i < ids.size(); ++i) {
    if (starts.empty() || ids.offsets[i + 1] - ids.offsets[starts.back()] > batch_tokens) starts.push_back(i);
  }
  const std::int64_t batches = std::ssize(starts);
  starts.push_back(ids.size());

  Progress progress("Encoding text", ids.size(), "texts");
  infer_in_parallel(batches, [&](std::int64_t batch) {
    take(starts[batch], tower.forward(ids.slice(starts[batch], starts[batch + 1])));
    progress.advance(starts[batch + 1] - starts[batch]);
  });
}

VTX_INLINE std::string text_features_key(const TextTower& tower, const Ragged& ids) {
  return "text " + tower.identity() + fingerprint({{"ids", ids.rows}, {"offsets", at::tensor(ids.offsets)}});
}

}  // namespace detail

VTX_INLINE Encoded encode_texts(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
                                const TensorCache& cache) {
  const Ragged ids = tower.tokenize(texts, max_tokens);
  const std::string key = cache.keeps() ? detail::text_features_key(tower, ids) : "";
  if (const auto hit = cache.get(key)) return {hit->at("sentences"), ids.with(hit->at("tokens"))};

  Encoded all{
      at::empty({ids.size(), tower.output_width}),
      ids.with(at::empty({ids.offsets.back(), tower.output_width}, dtype_of(tower.runtime.precision)))};
  detail::run_text_tower(tower, ids, [&](std::int64_t first, const Encoded& batch) {
    const Encoded target = all.slice(first, first + batch.size());
    target.whole.copy_(batch.whole);
    target.parts.rows.copy_(batch.parts.rows);
  });
  cache.put(key, {{"sentences", all.whole}, {"tokens", all.parts.rows}});
  return all;
}

VTX_INLINE bool is_cached(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
                          const TensorCache& cache) {
  return cache.keeps() && cache.contains(detail::text_features_key(tower, tower.tokenize(texts, max_tokens)));
}

VTX_INLINE at::Tensor embed_sentences(const TextTower& tower, std::span<const std::string> texts) {
  at::Tensor sentences = at::empty({std::ssize(texts), tower.output_width});
  detail::run_text_tower(tower, tower.tokenize(texts, tower.max_tokens),
                         [&](std::int64_t first, const Encoded& batch) {
                           sentences.slice(0, first, first + batch.size()).copy_(batch.whole);
                         });
  return sentences;
}

}  // namespace vtx
