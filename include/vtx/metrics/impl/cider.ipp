#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/cider.hpp>

namespace vtx {

/// An inverted index of one item's references, so that a caption visits only those that share an n-gram.
class CiderReward::Item {
 public:
  Item() = default;
  Item(std::span<const WordIds> references, const DocumentFrequencies& frequencies) {
    for (const WordIds& words : references) {
      const Weighted reference(words, frequencies);
      for (const Ngram& ngram : reference.ngrams) {
        int& newest = newest_posting_.try_emplace(ngram.key, no_posting).first->second;
        const int previous = std::exchange(newest, static_cast<int>(postings_.size()));
        postings_.push_back({static_cast<int>(references_.size()), ngram.count, previous,
                             previous == no_posting ? 1 : postings_[previous].rank + 1});
      }
      references_.push_back(reference.shape);
    }
  }

  double score(std::span<const WordId> words, const Options& options, std::span<const double> weights) const {
    if (!weights.empty() && weights.size() != references_.size())
      throw Error("CIDEr-D has {} references, but {} weights", references_.size(), weights.size());
    const Weighted caption(words, *options.frequencies);
    boost::container::small_vector<double, 64> cosines(references_.size());  // summed over orders
    for (std::size_t index = 0; index < caption.ngrams.size(); ++index) {
      const Ngram& ngram = caption.ngrams[index];
      const auto found = newest_posting_.find(ngram.key);
      if (found == newest_posting_.end()) continue;
      const double weight = caption.squared_idf[index] * caption.shape.inverse_norm[ngram.order - 1] *
                            (1 - options.discount / postings_[found->second].rank);
      for (int next = found->second; next != no_posting; next = postings_[next].previous) {
        const Posting& posting = postings_[next];
        cosines[posting.reference] += weight * std::min(ngram.count, posting.count) * posting.count *
                                      references_[posting.reference].inverse_norm[ngram.order - 1];
      }
    }
    double sum = 0;
    for (std::size_t reference = 0; reference < references_.size(); ++reference) {
      sum += cosines[reference] * length_penalty(caption.shape.bigrams - references_[reference].bigrams) *
             (weights.empty() ? 1 : weights[reference]);
    }
    return 10 * sum / static_cast<double>(max_ngram_order * (weights.empty() ? references_.size() : 1));
  }

 private:
  static constexpr int no_posting = -1;

  static double length_penalty(double gap) {
    constexpr double sigma = 6;
    static const auto table = [] {
      std::array<double, 256> values{};  // the last ones underflow to 0
      for (int i = 0; i < std::ssize(values); ++i) values[i] = std::exp(-i * i / (2 * sigma * sigma));
      return values;
    }();
    return table[std::min(static_cast<std::size_t>(std::abs(gap)), table.size() - 1)];
  }

  struct Shape {
    std::array<double, max_ngram_order> inverse_norm{};  ///< of each order's tf-idf vector; 0 for a zero one
    double bigrams = 0;                                  ///< the length that pycocoevalcap penalises
  };
  struct Weighted {
    Weighted(std::span<const WordId> words, const DocumentFrequencies& frequencies)
        : ngrams(count_ngrams(words)) {
      for (const Ngram& ngram : ngrams) {
        const double idf = frequencies.idf(ngram.key);
        squared_idf.push_back(idf * idf);
        shape.inverse_norm[ngram.order - 1] += idf * idf * ngram.count * ngram.count;
      }
      for (double& value : shape.inverse_norm) value = value > 0 ? 1 / std::sqrt(value) : 0;
      shape.bigrams = std::max(0.0, static_cast<double>(words.size()) - 1);
    }

    std::vector<Ngram> ngrams;
    boost::container::small_vector<double, 128> squared_idf;
    Shape shape;
  };
  struct Posting {
    int reference, count, previous;
    int rank;  ///< among the n-gram's postings, from 1
  };

  std::vector<Shape> references_;
  std::vector<Posting> postings_;
  boost::unordered_flat_map<std::uint64_t, int> newest_posting_;
};

VTX_INLINE CiderReward::CiderReward(ReferenceIds references, const Options& options) : options_(options) {
  for (std::size_t item = 0; item < references.size(); ++item) {
    if (references[item].empty()) throw Error("item {} has no reference caption", item);
    for (WordIds& reference : references[item]) {
      if (options.end_id && (reference.empty() || reference.back() != *options.end_id)) {
        reference.push_back(*options.end_id);
      }
    }
  }
  if (!options_.frequencies) options_.frequencies.emplace(references);
  if (frequencies().items() == 1) {
    note(
        "warning: CIDEr-D is 0 for a single clip, as it gives no weight to n-grams that every clip has; "
        "score "
        "more clips, or use document frequencies saved from a larger set");
  }
  std::vector<Item> items(references.size());
  parallel_for(items.size(), [&](std::size_t item) { items[item] = Item(references[item], frequencies()); });
  items_ = std::make_shared<const std::vector<Item>>(std::move(items));
}

VTX_INLINE double CiderReward::operator()(std::size_t item, std::span<const WordId> caption,
                                          std::span<const double> weights) const {
  if (item >= items_->size())
    throw Error("CIDEr-D has {} items, so there is no item {}", items_->size(), item);
  if (options_.end_id) {
    const auto end = std::ranges::find(caption, *options_.end_id);
    if (end != caption.end()) caption = {caption.begin(), end + 1};
  }
  return (*items_)[item].score(caption, options_, weights);
}

VTX_INLINE DocumentFrequencies cider_frequencies(const CaptionReferences& references,
                                                 const CaptionMetricOptions& options) {
  if (options.cider_frequencies.empty()) return DocumentFrequencies(reference_ids(references));
  return DocumentFrequencies::load(options.cider_frequencies, references.splitter().name);
}

VTX_INLINE CiderD::CiderD(const CaptionReferences& references, const CaptionMetricOptions& options)
    : reward_(reference_ids(references), {.frequencies = cider_frequencies(references, options)}),
      frequency_file_(options.cider_frequencies) {}

VTX_INLINE Json CiderD::describe() const {
  return {{"document_frequencies", frequency_file_.empty() ? "the scored clips" : frequency_file_.string()},
          {"documents", reward_.frequencies().items()}};
}

}  // namespace vtx
