#include <algorithm>
#include <map>
#include <numeric>

#include <ATen/ATen.h>

#include <vtx/models/concept_model.hpp>
#include <vtx/search/searcher.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::span<const float> floats_of(const at::Tensor& contiguous) {
  return {contiguous.const_data_ptr<float>(), static_cast<std::size_t>(contiguous.numel())};
}

/// Gives `each` every window's `whole` vector, as [windows, width] a block at a time, and returns their ids.
VTX_INLINE std::vector<std::int64_t> scan_in_blocks(const IndexFile& index,
                                                    const std::function<void(const at::Tensor&)>& each) {
  constexpr std::int64_t block_values = 1 << 15;  // they stay in the cache, and on one thread
  std::vector<std::int64_t> ids;
  std::vector<float> block;
  std::int64_t width = 0;
  const auto flush = [&] {
    if (!block.empty()) each(at::from_blob(block.data(), {std::ssize(block) / width, width}));
    block.clear();
  };
  index.scan([&](std::int64_t id, std::span<const float> whole) {
    width = std::ssize(whole);
    if (std::ssize(block) + width >= block_values) flush();
    block.insert(block.end(), whole.begin(), whole.end());
    ids.push_back(id);
  });
  flush();
  return ids;
}

}  // namespace detail

VTX_INLINE Searcher::Searcher(IndexFile index, std::shared_ptr<const RetrievalModel> model)
    : index_(std::move(index)), model_(std::move(model)) {}

VTX_INLINE Encoded Searcher::embed(const std::string& sentence) const {
  if (sentence.size() > max_query_bytes)
    throw UsageError("the query has {} bytes, over the limit of {}", sentence.size(), max_query_bytes);
  const std::string trimmed(unicode::trim(sentence));
  if (trimmed.empty()) throw UsageError("the query is empty");
  return model_->embed(std::span(&trimmed, 1), TensorCache::none());
}

VTX_INLINE at::Tensor Searcher::in_collection(const at::Tensor& whole) const {
  return collection_mean_.defined() ? ConceptModel::centred(whole, collection_mean_) : whole;
}

VTX_INLINE void Searcher::load_coarse_index() {
  if (dynamic_cast<const ConceptModel*>(model_.get()) != nullptr) {
    at::Tensor sum = at::zeros({}, at::kDouble);
    const auto ids = detail::scan_in_blocks(
        index_, [&](const at::Tensor& block) { sum = sum + block.sum(0).to(at::kDouble); });
    collection_mean_ = (sum / std::max<std::int64_t>(std::ssize(ids), 1)).to(at::kFloat);
  }
  coarse_ = {};
  window_ids_ = detail::scan_in_blocks(index_, [&](const at::Tensor& block) {
    const at::Tensor placed = in_collection(block);
    const std::int64_t width = placed.size(1);
    for (auto rest = detail::floats_of(placed); !rest.empty(); rest = rest.subspan(width))
      coarse_.add(rest.first(width));
  });
}

VTX_INLINE void Searcher::read(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  index_.read([&] {
    if (const std::int64_t revision = index_.revision(); revision != revision_) {
      load_coarse_index();
      revision_ = revision;
    }
    work();
  });
}

VTX_INLINE Encoded Searcher::as_example(const at::Tensor& whole) const {
  return {unit_length(model_->content_of(in_collection(whole)))};
}

VTX_INLINE at::Tensor Searcher::score(const Encoded& query, std::span<const std::int64_t> windows,
                                      CoarseIndex::Measure measure) const {
  const at::Tensor whole = index_.wholes(windows);
  if (measure == CoarseIndex::Measure::cosine) return query.whole.mm(as_example(whole).whole.t());
  if (!model_->reads_parts()) return query.whole.mm(in_collection(whole).t());
  return model_->scores(query, {whole, index_.parts(windows)}).cpu().contiguous();
}

VTX_INLINE std::vector<Hit> Searcher::rank(const Encoded& query, CoarseIndex::Measure measure,
                                           const SearchOptions& options, std::int64_t skipped_video) const {
  std::vector<std::int64_t> ids = coarse_.nearest(detail::floats_of(query.whole.cpu().contiguous()),
                                                  std::max(options.candidates, 4 * options.top), measure);
  for (std::int64_t& id : ids) id = window_ids_[id];
  std::ranges::sort(ids);  // the file's order

  std::vector<float> scores;
  constexpr std::size_t chunk = 256;
  for (std::size_t first = 0; first < ids.size(); first += chunk) {
    const at::Tensor own =
        score(query, std::span(ids).subspan(first, std::min(chunk, ids.size() - first)), measure);
    if (!own.isfinite().all().item<bool>()) throw Error("the model's scores are not finite");
    std::ranges::copy(detail::floats_of(own), std::back_inserter(scores));
  }

  std::vector<std::size_t> order(ids.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t candidate) { return scores[candidate]; });
  std::vector<Hit> hits;
  std::map<std::int64_t, std::int64_t> hits_of_video;
  for (const std::size_t candidate : order) {
    if (std::ssize(hits) == options.top) break;
    std::optional<Moment> moment = index_.moment(ids[candidate]);
    if (!moment || moment->video.id == skipped_video) continue;
    if (options.per_video > 0 && ++hits_of_video[moment->video.id] > options.per_video) continue;
    hits.push_back({*std::move(moment), scores[candidate]});
  }
  return hits;
}

VTX_INLINE std::vector<Hit> Searcher::find(const std::string& sentence, const SearchOptions& options) {
  const Encoded query = embed(sentence);
  std::vector<Hit> hits;
  read([&] { hits = rank(query, CoarseIndex::Measure::inner_product, options); });
  return hits;
}

VTX_INLINE std::vector<Hit> Searcher::find_like(const Clip& example, const SearchOptions& options) {
  Problems problems;
  const Sample sample{example.path.stem(), example};
  const Encoded query = model_->embed(std::span(&sample, 1), TensorCache::none(), problems);
  if (!problems.empty()) throw Error("{}", problems.list().front());
  std::vector<Hit> hits;
  read([&] { hits = rank(as_example(query.whole), CoarseIndex::Measure::cosine, options); });
  return hits;
}

VTX_INLINE std::vector<Hit> Searcher::find_like(const Moment& example, const SearchOptions& options) {
  std::vector<Hit> hits;
  read([&] {
    if (!index_.moment(example.id)) return;
    const Encoded query = as_example(index_.wholes(std::span(&example.id, 1)));
    // A long video's own windows would take up the candidates.
    SearchOptions wider = options;
    wider.candidates += std::ssize(index_.window_starts_s(example.video.id));
    hits = rank(query, CoarseIndex::Measure::cosine, wider, example.video.id);
  });
  return hits;
}

VTX_INLINE at::Tensor Searcher::window_vectors(std::vector<Moment>& windows) {
  std::vector<at::Tensor> blocks;
  read([&] {
    windows.clear();
    const auto keep = [&](const at::Tensor& block) { blocks.push_back(in_collection(block).clone()); };
    for (const std::int64_t id : detail::scan_in_blocks(index_, keep))
      windows.push_back(index_.moment(id).value());
  });
  return blocks.empty() ? at::empty({0, 0}) : at::cat(blocks);
}

}  // namespace vtx
