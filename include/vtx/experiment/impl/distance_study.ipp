#include <algorithm>
#include <format>
#include <utility>

#include <vtx/core/parallel.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/experiment/distance_study.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* default_word_tower =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

VTX_INLINE WordVectors word_vectors_of_tower(const TextTower& tower, const std::vector<std::string>& words) {
  const at::Tensor embedded = embed_sentences(tower, words).cpu().contiguous();
  auto matrix = xt::xtensor<float, 2>::from_shape({words.size(), static_cast<std::size_t>(embedded.size(1))});
  std::copy_n(embedded.const_data_ptr<float>(), matrix.size(), matrix.data());
  return {words, std::move(matrix)};
}

}  // namespace detail

VTX_INLINE DistanceStudy::DistanceStudy(std::string experiment, std::string title)
    : CorpusStudy(std::move(experiment), std::move(title)) {
  command_line
      .option("vectors", vector_files_,
              "Word vectors: .vec, GloVe, word2vec or fastText .bin; may be repeated")
      .option("text", tower_,
              std::format("A text tower to derive word vectors from (without --vectors: {})",
                          detail::default_word_tower))
      .option("device", device_, "Where that tower runs");
}

VTX_INLINE void DistanceStudy::measure_with(std::initializer_list<WordPooler> poolers,
                                            const std::function<void(const Measurement&)>& report) {
  const std::vector<DescribedItem> described = items();
  const std::vector<std::string> words = described_words(described);
  const auto measure_all = [&](const Path& source, const WordVectors& vectors) {
    const std::string name = source.filename().string();
    for (const WordPooler pooler : poolers) {
      const Measurement measured{std::format("{}, {}", name, pooler.name), described,
                                 semantic_distances(described, vectors, pooler)};
      const DistanceSummary& summary = measured.distances.summary;
      add_note(std::format("{}: {} items; {:.2f}% of words unknown; {} sentences and {} items left out.",
                           name, summary.items, summary.unknown_words_percent, summary.empty_sentences,
                           summary.items_left_out));
      report(measured);
    }
  };
  for (const Path& file : vector_files_) measure_all(file, read_word_vectors(file, words));
  if (tower_.empty() && !vector_files_.empty()) return;

  const Repository repository(tower_.empty() ? detail::default_word_tower : tower_);
  const Runtime runtime = RuntimeOptions{device_, "fp32", thread_count()}.start();
  measure_all(repository.name(), detail::word_vectors_of_tower(*load_text_tower(repository, runtime), words));
}

}  // namespace vtx
