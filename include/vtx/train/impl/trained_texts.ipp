#include <algorithm>
#include <array>
#include <iterator>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/padding.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/trained_texts.hpp>

namespace vtx {

VTX_INLINE TrainedTexts::TrainedTexts(const Retriever& model, std::span<const std::string> captions,
                                      const TensorCache& cache, double stem_cache_gib)
    : model_(model),
      tower_(*model.parts().text),
      staged_(dynamic_cast<const StagedText*>(&tower_)),
      stem_blocks_(std::max(frozen_blocks_of(tower_), 0)),
      ids_(tower_.tokenize(captions, model.parts().max_words)) {
  // Padded captions would fill the cache with padding.
  if (stem_blocks_ > 0 && cache.keeps() && !model.pads()) cache_stems(cache, stem_cache_gib);
}

VTX_INLINE at::Tensor TrainedTexts::compute_stem(const Ragged& ids) const {
  return staged_->blocks()
      .stem(ids.with(staged_->embed(ids)), dtype_of(tower_.runtime.precision), stem_blocks_)
      .rows;
}

VTX_INLINE void TrainedTexts::cache_stems(const TensorCache& cache, double stem_cache_gib) {
  const auto dtype = dtype_of(tower_.runtime.precision);
  const std::int64_t width = tower_.shape.width;
  const double most_tokens = stem_cache_gib * (1 << 30) / static_cast<double>(width * at::elementSize(dtype));
  const std::string tower_key = std::format("text stem {} {} ", stem_blocks_, tower_.identity());
  Progress progress("Encoding text", ids_.size(), "texts");
  for (std::int64_t first = 0; first < ids_.size(); first += shard_size) {
    const std::int64_t last = std::min(first + shard_size, ids_.size());
    if (static_cast<double>(ids_.offsets[last]) > most_tokens) return;
    const Ragged ids = ids_.slice(first, last);
    const std::string key =
        tower_key + fingerprint({{"ids", ids.rows}, {"offsets", at::tensor(ids.offsets)}});
    auto entry = cache.get(key);
    if (on_any_rank(!entry)) {
      constexpr std::int64_t batch = 64;
      const Ragged stems = ids.with(at::empty({ids.offsets.back(), width}, dtype));
      const Share own = own_share(ids.size(), batch);
      infer_in_parallel((own.size() + batch - 1) / batch, [&](std::int64_t i) {
        const std::int64_t start = own.first + i * batch, end = std::min(start + batch, ids.size());
        stems.slice(start, end).rows.copy_(compute_stem(ids.slice(start, end)));
      });
      complete_rows(stems.rows, ids.offsets[own.last] - ids.offsets[own.first]);
      const TensorMap computed{{"tokens", stems.rows}};
      if (is_first_on_machine()) cache.put(key, computed);
      wait_for_ranks();
      entry = cache.get(key).value_or(computed);
    }
    stems_.push_back(ids.with(entry->at("tokens")));
    progress.advance(ids.size());
  }
}

VTX_INLINE Encoded TrainedTexts::encode(std::span<const std::int64_t> captions) const {
  const Ragged ids = ids_.select(captions);
  if (stem_blocks_ == 0) return model_.text_features(ids);
  if (model_.pads()) {
    const PaddedIds padded(ids, model_.padded_length());
    return padded.merge(staged_->finish(padded.both, compute_stem(padded.both), stem_blocks_));
  }

  const auto is_cached = [&](std::int64_t caption) { return caption / shard_size < std::ssize(stems_); };
  std::vector<std::int64_t> missing;
  std::ranges::remove_copy_if(captions, std::back_inserter(missing), is_cached);
  Ragged computed = ids_.select(missing);
  if (!missing.empty()) computed.rows = compute_stem(computed);
  const Ragged stems =
      ids.with(at::empty({ids.offsets.back(), tower_.shape.width}, ids.rows.options().dtype(at::kFloat)));
  for (std::int64_t i = 0, next = 0; i < stems.size(); ++i) {
    const bool cached = is_cached(captions[i]);
    const std::int64_t place = cached ? captions[i] % shard_size : next++;
    stems.slice(i, i + 1).rows.copy_((cached ? stems_[captions[i] / shard_size] : computed)
                                         .slice(place, place + 1)
                                         .on(stems.rows.device())
                                         .rows);
  }
  return staged_->finish(ids, stems.rows, stem_blocks_);
}

VTX_INLINE Encoded TrainedTexts::features(std::span<const std::int64_t> captions, Chunks& chunks) const {
  const std::int64_t padding = model_.pads() ? model_.padded_length() : 0;
  // A chunk has one result, so its sentences travel as a first sequence before the tokens'.
  std::vector<Ragged> results = chunks.run(
      tower_, captions, [&](std::int64_t caption) { return ids_.length(caption) + padding; },
      [this](Chunks::Items some) {
        const Encoded own = encode(some);
        return concatenate(std::array{Ragged::of_equal(own.whole.unsqueeze(0)), own.parts});
      });
  std::vector<at::Tensor> sentences;
  for (Ragged& result : results) {
    sentences.push_back(result.slice(0, 1).rows);
    result = result.slice(1, result.size());
  }
  return {at::cat(sentences), concatenate(results)};
}

}  // namespace vtx
