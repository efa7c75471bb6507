#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/metrics/cider.hpp>

namespace vtx {

/// Each clip's captions, in one language.
using CaptionLists = std::vector<std::vector<std::string>>;

/// What self-critical training raises. It prepares the references once, and then says how good a finished
/// caption of one of their clips is: the higher the better, with 0 for a worthless one. It reads text, so it
/// suits any tokeniser. Calls come from several threads at once. `name` tells rewards apart in checkpoints.
template <class T>
concept CaptionReward = std::constructible_from<T, const CaptionLists&> &&
                        requires(const T reward, std::size_t clip, std::string_view caption) {
                          { T::name } -> std::convertible_to<std::string_view>;
                          { reward(clip, caption) } -> std::same_as<double>;
                        };

/// The metrics' words, and then one that stands for the end of the sentence.
WordIds words_and_end(std::string_view caption);
ReferenceIds words_and_end(const CaptionLists& captions);

/// CIDEr-D, from 0 to 10, with the end of a sentence as a word. The plain metric pays for "a man talks to a",
/// whose every n-gram is common; here "a" and the end form n-grams that no reference has, in any language.
class CiderDReward {
 public:
  static constexpr std::string_view name = "CIDEr-D";

  explicit CiderDReward(const CaptionLists& references) : cider_(words_and_end(references), {}) {}
  double operator()(std::size_t clip, std::string_view caption) const {
    return cider_(clip, words_and_end(caption));
  }

 private:
  CiderReward cider_;
};
static_assert(CaptionReward<CiderDReward>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/caption_reward.ipp>
#endif
