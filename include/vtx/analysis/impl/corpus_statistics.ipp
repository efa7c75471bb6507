#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <vtx/analysis/corpus_statistics.hpp>
#include <vtx/core/parallel.hpp>

namespace vtx {

VTX_INLINE CorpusStatistics corpus_statistics(std::span<const Caption> captions, WordSplitter splitter) {
  if (captions.empty()) throw Error("there are no captions to count");
  boost::unordered_flat_set<std::string_view> clips, texts;
  texts.reserve(captions.size());
  parallel_for(2, [&](std::size_t task) {
    for (const Caption& caption : captions) task == 0 ? clips.insert(caption.id) : texts.insert(caption.text);
  });

  std::vector<boost::unordered_flat_map<std::string, std::size_t>> counts(thread_count());
  std::vector<std::size_t> lengths(captions.size());
  parallel_for(counts.size(), [&](std::size_t part) {
    for (std::size_t at = captions.size() * part / counts.size();
         at < captions.size() * (part + 1) / counts.size(); ++at) {
      Words words = splitter(captions[at].text);
      lengths[at] = words.size();
      for (std::string& word : words) ++counts[part][std::move(word)];
    }
  });
  for (const auto& part : std::span(counts).subspan(1)) {
    for (const auto& [word, count] : part) counts.front()[word] += count;
  }

  CorpusStatistics result{{.captions = captions.size(),
                           .distinct_captions = texts.size(),
                           .clips = clips.size(),
                           .vocabulary = counts.front().size(),
                           .max_length = std::ranges::max(lengths)}};
  CorpusSummary& summary = result.summary;
  for (const auto& [word, count] : counts.front()) {
    result.word_counts.push_back({word, count});
    summary.words += count;
    if (count == 1) ++summary.words_used_once;
  }
  std::ranges::sort(result.word_counts, [](const WordCount& a, const WordCount& b) {
    return std::tie(b.count, a.word) < std::tie(a.count, b.word);
  });

  const auto total = static_cast<double>(captions.size());
  summary.mean_length = static_cast<double>(summary.words) / total;
  result.captions_by_length.resize(summary.max_length + 1);
  double squares = 0;
  for (const std::size_t length : lengths) {
    ++result.captions_by_length[length];
    squares += std::pow(static_cast<double>(length) - summary.mean_length, 2);
  }
  summary.length_deviation = std::sqrt(squares / total);
  return result;
}

}  // namespace vtx
