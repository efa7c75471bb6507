#include <algorithm>
#include <cmath>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/word_embeddings.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/text/word_vectors.hpp>

namespace vtx {
namespace detail {

// Of each element. Longer vectors start with wilder logits and learn more slowly.
inline constexpr double tower_word_deviation = 0.2;

// `known` has a row for each word, which is zero if it has no vector.
VTX_INLINE at::Tensor complete_embeddings(const Vocabulary& vocabulary, const at::Tensor& known,
                                          double deviation) {
  at::Tensor all = at::cat({at::zeros({Vocabulary::first_word, known.size(1)}), known});
  const at::Tensor missing = all.eq(0).all(1).nonzero();
  for (const std::int64_t id : std::span(missing.const_data_ptr<std::int64_t>(), missing.numel())) {
    const Random key = id < Vocabulary::first_word
                           ? Random{0}.fork(id)
                           : Random{1}.fork(vocabulary.words()[id - Vocabulary::first_word]);
    all[id].copy_(random_normal({all.size(1)}, key) * deviation);
  }
  return all;
}

VTX_INLINE at::Tensor whitened_components(const at::Tensor& vectors, std::int64_t width) {
  const at::Tensor centred = (vectors - vectors.mean(0)).to(at::kDouble);
  const auto [variances, axes] = at::linalg_eigh(centred.t().mm(centred));  // ascending
  // A small vocabulary spans fewer directions; the rest hold only rounding.
  const auto kept = std::min(width, (variances > 1e-8 * variances.max()).sum().item<std::int64_t>());
  const std::int64_t first = variances.size(0) - kept;
  const at::Tensor components = centred.mm(axes.slice(1, first)) / variances.slice(0, first).sqrt();
  return at::constant_pad_nd(components.flip(1).to(at::kFloat), {0, width - kept});
}

}  // namespace detail

VTX_INLINE at::Tensor word_embeddings(const Vocabulary& vocabulary, const Path& file) {
  const Words& words = vocabulary.words();
  const WordVectors vectors = read_word_vectors(file, words);
  const at::Tensor known = at::zeros({std::ssize(words), static_cast<std::int64_t>(vectors.width())});
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::ranges::copy(vectors.find(words[i]), known.data_ptr<float>() + i * vectors.width());
  }
  const at::Tensor found = known.index_select(0, known.ne(0).any(1).nonzero().flatten());
  if (found.size(0) == 0) {
    throw Error("{} has a vector for none of the captions' {} words, such as '{}'; is it for their language?",
                file.string(), words.size(), words.front());
  }
  note("{} has vectors for {} of {} words", file.string(), found.size(0), words.size());
  return detail::complete_embeddings(vocabulary, known, found.square().mean().sqrt().item<double>());
}

VTX_INLINE at::Tensor word_embeddings(const Vocabulary& vocabulary, const TextTower& tower,
                                      const TensorCache& cache, std::int64_t width) {
  const std::string key = "words " + tower.identity() + fingerprint(format_json(to_json(vocabulary.words())));
  const auto hit = cache.get(key);
  const at::Tensor vectors =
      on_all_ranks(hit.has_value()) ? hit->at("vectors") : embed_sentences(tower, vocabulary.words());
  if (!hit && is_first_on_machine()) cache.put(key, {{"vectors", vectors}});
  // Rounding can turn an axis around, and neither another rank nor a resumed run may find it so.
  const SerialOperations serial;
  const at::Tensor white = detail::whitened_components(vectors, width).contiguous();
  copy_from_first_rank(white);
  const double length = detail::tower_word_deviation * std::sqrt(static_cast<double>(width));
  return detail::complete_embeddings(vocabulary, white * (length / white.norm(2, 1, true).clamp_min(1e-12)),
                                     detail::tower_word_deviation);
}

}  // namespace vtx
