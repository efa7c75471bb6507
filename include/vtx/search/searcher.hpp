#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <vtx/search/coarse_index.hpp>
#include <vtx/search/index_file.hpp>

namespace vtx {

inline constexpr std::int64_t max_search_candidates = 1 << 20;
inline constexpr std::size_t max_query_bytes = 2000;

struct SearchOptions {
  std::int64_t top = 10;
  /// How many windows the coarse search hands to the model's own score; at least four times `top` are. A
  /// smaller index is therefore ranked exactly as an evaluation would.
  std::int64_t candidates = 1024;
  std::int64_t per_video = 0;  ///< The most hits from one video; 0 for any number.
};

struct Hit {
  Moment moment;
  float score = 0;
};

/// Answers queries from an index, and follows it as other processes update it. Hits come best first.
/// Thread-safe.
class Searcher {
 public:
  /// `model` is the one that made the index.
  Searcher(IndexFile index, std::shared_ptr<const RetrievalModel> model);

  /// By the model's score.
  std::vector<Hit> find(const std::string& sentence, const SearchOptions& options = {});
  /// By the cosine to a video or a picture.
  std::vector<Hit> find_like(const Clip& example, const SearchOptions& options = {});
  /// The same for a window of the index, leaving out its own video.
  std::vector<Hit> find_like(const Moment& example, const SearchOptions& options = {});

  /// fp32 [1, width], or with `windows` filled in [windows, width]: the vectors of the coarse search.
  at::Tensor query_vector(const std::string& sentence) const { return embed(sentence).whole; }
  at::Tensor window_vectors(std::vector<Moment>& windows);

  /// Runs `work` on the index, between searches, and returns its result.
  template <class Work>
  auto with_index(const Work& work) {
    const std::scoped_lock lock(mutex_);
    return work(std::as_const(index_));
  }

 private:
  Encoded embed(const std::string& sentence) const;
  /// Lets `work` see one state of the index, which the coarse index reflects.
  void read(const std::function<void()>& work);
  void load_coarse_index();
  at::Tensor in_collection(const at::Tensor& whole) const;
  /// Clips' vectors as they are compared with each other.
  Encoded as_example(const at::Tensor& whole) const;
  /// Exact, as [1, windows].
  at::Tensor score(const Encoded& query, std::span<const std::int64_t> windows,
                   CoarseIndex::Measure measure) const;
  std::vector<Hit> rank(const Encoded& query, CoarseIndex::Measure measure, const SearchOptions& options,
                        std::int64_t skipped_video = 0) const;

  IndexFile index_;
  std::shared_ptr<const RetrievalModel> model_;
  std::mutex mutex_;
  std::optional<std::int64_t> revision_;
  CoarseIndex coarse_;
  std::vector<std::int64_t> window_ids_;  // by place in the coarse index
  at::Tensor collection_mean_;            // if the model centres clips on it
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/searcher.ipp>
#endif
