#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include <boost/algorithm/string/join.hpp>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/models/model_folder.hpp>

namespace vtx {

namespace detail {

// Collective. The texts that `write` gives for batches of the clips' numbers, in their order.
template <class Write>
std::vector<std::string> write_in_batches(std::int64_t clips, int rows_each, const Write& write) {
  constexpr int batch_rows = 192;
  const std::int64_t batch_clips = std::max(batch_rows / std::max(rows_each, 1), 1);
  const at::NoGradGuard no_gradients;
  std::vector<std::string> texts;
  const Share own = own_share(clips);
  for (std::int64_t first = own.first; first < own.last; first += batch_clips) {
    std::vector<std::int64_t> batch(std::min(batch_clips, own.last - first));
    std::ranges::iota(batch, first);
    std::ranges::move(write(batch), std::back_inserter(texts));
  }
  return gather_texts(std::move(texts));
}

VTX_INLINE CaptionLists lists_of_each(std::vector<std::string> texts, int count) {
  CaptionLists lists(texts.size() / count);
  for (std::size_t i = 0; i < texts.size(); ++i) lists[i / count].push_back(std::move(texts[i]));
  return lists;
}

}  // namespace detail

VTX_INLINE ClipStreams ClipStreams::select(std::span<const std::int64_t> clips) const {
  ClipStreams chosen;
  for (const Ragged& stream : streams) chosen.streams.push_back(stream.select(clips));
  return chosen;
}

VTX_INLINE ClipStreams ClipStreams::on(c10::Device device, std::size_t count) const {
  ClipStreams moved;
  for (const Ragged& stream : streams | std::views::take(count)) moved.streams.push_back(stream.on(device));
  return moved;
}

VTX_INLINE CaptionLists caption_lists(std::span<const Sample> samples) {
  CaptionLists lists(samples.size());
  std::ranges::transform(samples, lists.begin(), &Sample::captions);
  return lists;
}

VTX_INLINE std::vector<std::string> Captioner::languages() const {
  if (corpus.empty()) return {language};
  const auto names = std::views::keys(corpus);
  return {names.begin(), names.end()};
}

VTX_INLINE void Captioner::choose_language(std::string_view name) {
  const std::string code = language_code(name);
  if (!std::ranges::contains(languages(), code))
    throw Error("the model writes '{}', not '{}'", boost::join(languages(), "' and '"), name);
  language = code;
}

VTX_INLINE void Captioner::select_by_consensus(const ConsensusOptions& options) {
  if (!corpus.contains(language)) throw Error("consensus needs training captions in '{}'", language);
  if (options.samples < 0 || options.samples > max_caption_samples)
    throw Error("consensus takes from 0 to {} samples, not {}", max_caption_samples, options.samples);
  for (const auto& [name, captions] : corpus)
    consensus_by_language_.insert_or_assign(name, Consensus(captions));
  consensus_ = options;
  beams = options.beams;
}

VTX_INLINE void Captioner::save(const Path& folder) const {
  if (!is_first_rank()) return;
  JsonObject description = save_parts(folder);
  description["language"] = language;
  description["max_tokens"] = rules.max_tokens;
  description["beams"] = beams;
  if (consensus_) description["consensus"] = to_json(*consensus_);
  if (!corpus.empty()) {
    description["corpus"] = true;
    write_json(folder / detail::caption_corpus_file, to_json(corpus));
  }
  write_model_description(folder, "captioning", description);
}

VTX_INLINE std::string Captioner::agreed_caption(std::vector<Hypothesis> candidates,
                                                 const at::Tensor& weights) const {
  const auto is_cut_off = [&](const Hypothesis& each) { return each.tokens.back() != rules.end; };
  if (!std::ranges::all_of(candidates, is_cut_off)) std::erase_if(candidates, is_cut_off);
  std::vector<std::string> texts;
  texts.reserve(candidates.size());
  for (const Hypothesis& each : candidates) texts.push_back(text_of(each.tokens));
  const Consensus& judge = consensus_by_language_.at(language);
  std::vector<double> scores =
      weights.defined()
          ? judge.corpus_similarity(texts, std::span(weights.const_data_ptr<float>(), weights.numel()))
          : judge.mutual_similarity(texts);
  for (std::size_t i = 0; i < scores.size(); ++i)
    scores[i] += consensus_->fluency * candidates[i].log_probability;
  return texts[std::ranges::max_element(scores) - scores.begin()];
}

VTX_INLINE std::vector<std::string> Captioner::caption_batch(const ClipStreams& clips) const {
  auto found = beam_search(*network().start(clips), rules, beams);
  rerank(clips, found);
  std::vector<std::string> captions(found.size());
  if (!consensus_) {
    std::ranges::transform(found, captions.begin(),
                           [&](const auto& own) { return text_of(own.front().tokens); });
    return captions;
  }
  if (const int count = consensus_->samples; count > 0) {
    // Every clip has the same keys, so that its place in a batch changes nothing.
    std::vector<Random> keys;
    keys.reserve(found.size() * count);
    for (std::size_t i = 0; i < found.size() * count; ++i) keys.push_back(Random{i % count});
    auto drawn = sampling_search(*network().start(clips), rules, keys, {.count = count});
    for (std::size_t i = 0; i < drawn.size(); ++i) found[i / count].push_back(std::move(drawn[i]));
  }
  const at::Tensor weights = corpus_weights(clips);
  parallel_for(found.size(), [&](std::size_t clip) {
    captions[clip] = agreed_caption(std::move(found[clip]),
                                    weights.defined() ? weights[clip].cpu().contiguous() : weights);
  });
  return captions;
}

VTX_INLINE std::vector<std::string> Captioner::caption(const ClipStreams& clips) const {
  return detail::write_in_batches(clips.size(), std::max(beams, consensus_ ? consensus_->samples : 0),
                                  [&](const auto& batch) { return caption_batch(clips.select(batch)); });
}

VTX_INLINE CaptionLists Captioner::drawn_captions(const ClipStreams& clips, std::span<const Random> keys,
                                                  int count) const {
  TORCH_CHECK(std::ssize(keys) == clips.size() && count > 0, "each clip needs a key and a caption");
  const auto write = [&](const std::vector<std::int64_t>& batch) {
    std::vector<Random> own;
    for (const std::int64_t clip : batch) {
      for (int draw = 0; draw < count; ++draw) own.push_back(keys[clip].fork(draw));
    }
    const ClipStreams inputs = clips.select(batch);
    std::vector<std::string> texts;
    if (const auto decoder = network().start_drawn(inputs, own)) {
      for (const auto& found : beam_search(*decoder, rules, beams)) texts.push_back(text_of(found[0].tokens));
    } else {
      for (const Hypothesis& drawn : sampling_search(*network().start(inputs), rules, own, {.count = count}))
        texts.push_back(text_of(drawn.tokens));
    }
    return texts;
  };
  return detail::lists_of_each(detail::write_in_batches(clips.size(), count * beams, write), count);
}

VTX_INLINE CaptionLists Captioner::beam_captions(const ClipStreams& clips, int count) const {
  const auto write = [&](const std::vector<std::int64_t>& batch) {
    std::vector<std::string> texts;
    for (const auto& found : beam_search(*network().start(clips.select(batch)), rules, count)) {
      for (int beam = 0; beam < count; ++beam)
        texts.push_back(text_of(found[std::min<std::size_t>(beam, found.size() - 1)].tokens));
    }
    return texts;
  };
  return detail::lists_of_each(detail::write_in_batches(clips.size(), count, write), count);
}

VTX_INLINE void Captioner::require_unseen(std::span<const Sample> samples) const {
  const std::set<std::string_view> fitted(fitted_ids().begin(), fitted_ids().end());
  const auto seen = [&](const Sample& sample) { return fitted.contains(sample.id); };
  if (const auto first = std::ranges::find_if(samples, seen); first != samples.end()) {
    throw Error("the model was fitted on the captions of {} of the {} clips to score, such as {}",
                std::ranges::count_if(samples, seen), samples.size(), first->id);
  }
}

}  // namespace vtx
