#include <algorithm>
#include <utility>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/experiment/noisy_captions.hpp>
#include <vtx/experiment/source_captions.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/train/caption_trust.hpp>

namespace vtx {

VTX_INLINE at::Tensor weigh_captions(const RowContext& context, const SentenceEmbedder& embed,
                                     const std::string& source_language, JsonObject& details) {
  const auto& samples = context.dataset[Split::train];
  const SourceCaptions sources(context, source_language, samples);
  const auto captions = captions_of(samples), source_captions = captions_of(sources.samples);
  const auto owners = caption_owners(samples), source_of = sources.indices;
  const at::Tensor pairs = at::tensor(source_of), translated = (pairs >= 0).nonzero().squeeze(1);
  at::Tensor trust = caption_trust(
      embed(captions), at::tensor(owners), translated,
      translated.numel() > 0 ? embed(source_captions).index_select(0, pairs.index_select(0, translated))
                             : at::Tensor());

  const std::span weights(trust.const_data_ptr<float>(), captions.size());
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < captions.size(); ++i) {
    if (weights[i] < 0.5F) suspects.push_back(i);
  }
  std::ranges::stable_sort(suspects, {}, [&](std::size_t i) { return weights[i]; });
  std::vector<std::vector<std::string>> rows{{"id", "caption", "source", "weight"}};
  for (const std::size_t i : suspects) {
    rows.push_back({samples[owners[i]].id, captions[i], source_of[i] < 0 ? "" : source_captions[source_of[i]],
                    std::format("{:.2f}", weights[i])});
  }
  if (is_first_rank()) write_csv(context.folder / "suspects.csv", rows);
  note("{} of {} training captions look wrong; the row's folder lists them in suspects.csv", suspects.size(),
       captions.size());
  details["suspects"] = suspects.size();
  return trust;
}

VTX_INLINE std::vector<Sample> corrupt_captions(std::span<const Sample> samples, double share,
                                                Random random) {
  std::vector<Sample> corrupted(samples.begin(), samples.end());
  if (samples.size() < 2) return corrupted;
  for (std::size_t clip = 0; clip < samples.size(); ++clip) {
    for (std::size_t i = 0; i < samples[clip].captions.size(); ++i) {
      Random own = random.fork(clip).fork(i);
      if (own.uniform() >= share) continue;
      const auto& others = samples[(clip + 1 + own.below(samples.size() - 1)) % samples.size()].captions;
      corrupted[clip].captions[i] = others[own.below(others.size())];
    }
  }
  return corrupted;
}

VTX_INLINE Row with_corrupted_captions(Row row, double share) {
  return std::move(row).altered([share](RowContext& context) {
    auto& samples = context.dataset.splits.at(std::to_underlying(Split::train));
    samples = corrupt_captions(samples, share, Random{0}.fork("corruption"));
  });
}

}  // namespace vtx
