#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/core/random.hpp>
#include <vtx/metrics/human_scores.hpp>

namespace vtx {

VTX_INLINE JsonObject leave_one_out_scores(const CaptionScorer& scorer,
                                           std::span<const std::string> hypotheses, std::uint64_t seed) {
  const CaptionReferences& references = scorer.references();
  std::vector<std::vector<std::string>> shuffled(references.size());
  std::size_t round_count = 5;
  for (std::size_t item = 0; item < references.size(); ++item) {
    if (references[item].size() < 2) {
      throw Error("human scores need two references for every clip, but {} has one", references.id(item));
    }
    round_count = std::min(round_count, references[item].size());
    for (const SplitCaption& caption : references[item]) shuffled[item].push_back(caption.text);
    Random{seed}.fork(references.id(item)).shuffle(shuffled[item]);
  }

  JsonObject result;
  JsonArray rounds;
  for (std::size_t round = 0; round < round_count; ++round) {
    auto rest = shuffled;
    std::vector<std::string> held_out;
    for (std::vector<std::string>& captions : rest) {
      held_out.push_back(std::move(captions[round]));
      captions.erase(captions.begin() + round);
    }
    const CaptionScorer reduced = scorer.with_references(CaptionReferences(rest, references.splitter()));
    JsonObject scores{{"human", reduced(held_out)}};
    if (!hypotheses.empty()) scores["system"] = reduced(hypotheses);
    for (const auto& [author, values] : scores) {
      JsonObject& means = result.emplace(author, JsonObject()).first->value().as_object();
      for (const auto& [key, value] : values.as_object()) {
        means.emplace(key, 0.0).first->value().as_double() +=
            value.as_double() / static_cast<double>(round_count);
      }
    }
    rounds.emplace_back(std::move(scores));
  }
  result["rounds"] = std::move(rounds);
  return result;
}

}  // namespace vtx
