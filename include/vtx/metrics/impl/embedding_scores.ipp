#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <vtx/core/progress.hpp>
#include <vtx/metrics/embedding_scores.hpp>

namespace vtx {
namespace detail::embedding {

using Vector = std::vector<double>;

VTX_INLINE double dot(const Vector& first, const Vector& second) {
  if (first.size() != second.size()) {
    throw Error("cannot compare embeddings of widths {} and {}; use towers that were trained together",
                first.size(), second.size());
  }
  return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
}

VTX_INLINE Vector unit(Vector vector) {
  const double length = std::sqrt(dot(vector, vector));
  if (!std::isfinite(length) || length == 0) throw Error("a tower gave a zero or non-finite embedding");
  for (double& value : vector) value /= length;
  return vector;
}

VTX_INLINE double harmonic_mean(double first, double second) {
  return first + second == 0 ? 0 : 2 * first * second / (first + second);
}

/// A caption with its tokens or a video with its frames, as unit vectors.
struct Sequence {
  Sequence(const xt::xtensor<float, 2>& rows, Vector row_weights) : weights(std::move(row_weights)) {
    if (rows.shape(0) == 0 || rows.shape(0) != weights.size()) {
      throw Error("expected embeddings of {} tokens or frames, at least one, found {}", weights.size(),
                  rows.shape(0));
    }
    for (std::size_t row = 0; row < rows.shape(0); ++row) {
      parts.push_back(unit({&rows(row, 0), &rows(row, 0) + rows.shape(1)}));
    }
    if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
  }

  double weighted_mean(const Vector& values) const {
    return dot(values, weights) / std::reduce(weights.begin(), weights.end());
  }

  Vector whole, weights;
  std::vector<Vector> parts;
};

VTX_INLINE Sequence video_sequence(const xt::xtensor<float, 2>& frames) {
  Sequence video(frames, Vector(frames.shape(0), 1));
  Vector sum(frames.shape(1));
  for (const Vector& frame : video.parts) std::ranges::transform(sum, frame, sum.begin(), std::plus());
  video.whole = unit(sum);
  return video;
}

/// The F score of matching each part with the nearest one on the other side.
VTX_INLINE double fine_match(const Sequence& first, const Sequence& second) {
  Vector best_of_first(first.parts.size(), -1);
  Vector best_of_second(second.parts.size(), -1);
  for (std::size_t i = 0; i < first.parts.size(); ++i) {
    for (std::size_t j = 0; j < second.parts.size(); ++j) {
      const double cosine = dot(first.parts[i], second.parts[j]);
      best_of_first[i] = std::max(best_of_first[i], cosine);
      best_of_second[j] = std::max(best_of_second[j], cosine);
    }
  }
  return harmonic_mean(first.weighted_mean(best_of_first), second.weighted_mean(best_of_second));
}

/// ln((captions + 1) / (frequency + 1)). The end token, which sums a caption up, takes the mean over tokens.
class TokenIdf {
 public:
  TokenIdf(const CaptionReferences& references, const ScoringTowers& towers) {
    for (std::size_t item = 0; item < references.size(); ++item) {
      for (const SplitCaption& reference : references[item]) {
        const WordIds ids = towers.token_ids(reference.text);
        for (const WordId id : std::set(ids.begin(), ids.end())) ++frequencies_[id];
        ++captions_;
      }
    }
    for (const auto& [id, frequency] : frequencies_)
      mean_ += idf(id) / static_cast<double>(frequencies_.size());
  }

  Vector operator()(const WordIds& ids) const {
    Vector weights;
    for (const WordId& id : ids) weights.push_back(&id == &ids.back() ? mean_ : idf(id));
    return weights;
  }

 private:
  double idf(WordId id) const {
    const auto found = frequencies_.find(id);
    return std::log((captions_ + 1) / (found == frequencies_.end() ? 1 : found->second + 1));
  }

  std::map<WordId, double> frequencies_;
  double captions_ = 0, mean_ = 0;
};

VTX_INLINE std::vector<Sequence> caption_sequences(std::vector<std::string> texts, const std::string& prompt,
                                                   const ScoringTowers& towers, const TokenIdf& idf) {
  for (std::string& text : texts) text.insert(0, prompt);
  const std::vector<EmbeddedCaption> embedded = towers.embed_captions(texts);
  std::vector<Sequence> result;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    const auto& [sentence, tokens] = embedded.at(index);
    result.emplace_back(tokens, idf(towers.token_ids(texts[index]))).whole =
        unit({sentence.begin(), sentence.end()});
  }
  return result;
}

VTX_INLINE Vector cosines(const Sequence& caption, std::span<const Sequence> references) {
  Vector result;
  for (const Sequence& reference : references) result.push_back(dot(caption.whole, reference.whole));
  return result;
}

}  // namespace detail::embedding

VTX_INLINE std::vector<std::vector<ItemStatistics>> embedding_statistics(
    const CaptionReferences& references, std::span<const std::vector<std::string>> systems,
    const ScoringTowers& towers, std::span<const Clip> clips) {
  using namespace detail::embedding;
  std::vector<std::vector<SplitCaption>> hypotheses;
  for (const std::vector<std::string>& system : systems) hypotheses.push_back(references.split(system));
  const auto frames = towers.embed_clips ? towers.embed_clips(clips) : std::vector<xt::xtensor<float, 2>>();
  if (towers.embed_clips && frames.size() != references.size()) {
    throw Error("expected a video for each of {} clips, found {}", references.size(), frames.size());
  }
  const TokenIdf idf(references, towers);
  std::vector<std::vector<ItemStatistics>> result(systems.size());
  const auto record = [&](std::size_t system, std::string_view key, double score) {
    auto metric = std::ranges::find(result[system], key, &ItemStatistics::key);
    if (metric == result[system].end()) metric = result[system].insert(metric, {std::string(key)});
    metric->items.push_back({score, 1});
  };

  Progress progress("Embedding", std::ssize(references), "clips");
  for (std::size_t item = 0; item < references.size(); ++item, progress.advance()) {
    std::vector<std::string> texts;  // the hypotheses, then the references
    texts.reserve(systems.size() + references[item].size());
    for (const std::vector<SplitCaption>& system : hypotheses) texts.push_back(system[item].text);
    for (const SplitCaption& reference : references[item]) texts.push_back(reference.text);
    const std::vector<Sequence> plain = caption_sequences(texts, "", towers, idf);
    const auto plain_references = std::span(plain).subspan(systems.size());
    for (std::size_t system = 0; system < systems.size(); ++system) {
      const Vector near = cosines(plain[system], plain_references);
      record(system, "embed_sim", std::reduce(near.begin(), near.end()) / static_cast<double>(near.size()));
      record(system, "embed_sim_max", std::ranges::max(near));
    }
    if (frames.empty()) continue;

    const Sequence video = video_sequence(frames[item]);
    const auto prompted =
        towers.prompt.empty() ? plain : caption_sequences(texts, towers.prompt, towers, idf);
    for (std::size_t system = 0; system < systems.size(); ++system) {
      const double clip_score = 2.5 * std::max(0.0, dot(prompted[system].whole, video.whole));
      const double nearest =
          std::ranges::max(cosines(prompted[system], std::span(prompted).subspan(systems.size())));
      record(system, "clip_score", clip_score);
      record(system, "ref_clip_score", harmonic_mean(clip_score, std::max(0.0, nearest)));

      const Sequence& caption = plain[system];
      const double with_video = (dot(caption.whole, video.whole) + fine_match(caption, video)) / 2;
      Vector fine;
      for (const Sequence& reference : plain_references) fine.push_back(fine_match(caption, reference));
      const double with_references =
          (std::ranges::max(cosines(caption, plain_references)) + std::ranges::max(fine)) / 2;
      record(system, "em_score", with_video);
      record(system, "em_score_ref", (with_video + with_references) / 2);
    }
  }
  return result;
}

}  // namespace vtx
