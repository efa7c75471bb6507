#pragma once

#include <string>
#include <string_view>

#include <vtx/encoders/entailment.hpp>
#include <vtx/metrics/caption_reward.hpp>

namespace vtx {

/// A CaptionReward that runs a pretrained model: by default `checkpoint`, which knows `language` alone.
template <class T>
concept ModelReward =
    CaptionReward<T> && std::constructible_from<T, const CaptionLists&, const std::string&, Runtime> &&
    requires {
      { T::checkpoint } -> std::convertible_to<std::string_view>;
      { T::language } -> std::convertible_to<std::string_view>;
    };

/// CIDEnt (Pasunuru and Bansal 2017). CIDEr-D counts words, so one "not" or one wrong noun costs little. Here
/// a caption that no reference entails, with probability 1/3 or more, earns 0.5 less. The 0.5 is paid to the
/// others instead, which changes no advantage and keeps 0 the worst reward.
class EntailmentReward {
 public:
  static constexpr std::string_view name = "CIDEr-D with entailment";
  static constexpr std::string_view checkpoint = "cross-encoder/nli-MiniLM2-L6-H768", language = "en";
  static constexpr double threshold = 0.333, bonus = 0.5;

  explicit EntailmentReward(const CaptionLists& references,
                            const std::string& model = std::string(checkpoint), Runtime runtime = {});

  double operator()(std::size_t clip, std::string_view caption) const {
    return cider_(clip, caption) + (is_entailed(clip, caption) ? bonus : 0);
  }

 private:
  bool is_entailed(std::size_t clip, std::string_view caption) const;

  CaptionLists references_;
  CiderDReward cider_;
  EntailmentModel model_;
};

static_assert(ModelReward<EntailmentReward> && !ModelReward<CiderDReward>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/entailment_reward.ipp>
#endif
