#pragma once

#include <concepts>
#include <optional>
#include <string>

#include <vtx/experiment/row.hpp>
#include <vtx/train/entailment_reward.hpp>
#include <vtx/train/self_critical.hpp>

// What may follow cross-entropy training, for a captioner of any architecture.
namespace vtx {

/// A recipe's `Reinforcement`. --set changes the options, as in self_critical_epochs.
template <class RewardType = CiderDReward, SelfCriticalOptions Options = SelfCriticalOptions{}>
struct SelfCritical {
  static_assert(CaptionReward<RewardType>, "SelfCritical takes a reward, such as CiderDReward");
  using Reward = RewardType;
  static constexpr SelfCriticalOptions options = Options;
};

template <class T>
concept ReinforcementPolicy = CaptionReward<typename T::Reward> && requires {
  { T::options } -> std::convertible_to<SelfCriticalOptions>;
};
static_assert(ReinforcementPolicy<SelfCritical<>>);

/// A recipe's `Choice` of one caption among many. --set changes the options, as in consensus_samples.
template <ConsensusOptions Options = ConsensusOptions{}>
struct ByConsensus {
  static constexpr ConsensusOptions options = Options;
};

template <class T>
concept ChoicePolicy = requires {
  { T::options } -> std::convertible_to<ConsensusOptions>;
};
static_assert(ChoicePolicy<ByConsensus<>>);

/// Those two policies as values. A recipe may lack either.
class CaptionStages {
 public:
  template <class Recipe>
  static CaptionStages of() {
    CaptionStages stages;
    if constexpr (requires { requires ReinforcementPolicy<typename Recipe::Reinforcement>; }) {
      using RewardType = Recipe::Reinforcement::Reward;
      stages.self_critical_ = Recipe::Reinforcement::options;
      stages.reward_name_ = RewardType::name;
      if constexpr (ModelReward<RewardType>) {
        stages.reward_model_ = {RewardType::checkpoint, RewardType::language};
        stages.make_reward_ = [](const CaptionLists& references, const RowContext& context) -> Reward {
          return RewardType(references, reward_model_in(context.settings), context.runtime);
        };
      } else {
        stages.make_reward_ = [](const CaptionLists& references, const RowContext& /*context*/) -> Reward {
          return RewardType(references);
        };
      }
    } else if constexpr (requires { typename Recipe::Reinforcement; }) {
      static_assert(false,
                    "Reinforcement wraps a reward, as in `using Reinforcement = SelfCritical<CiderDReward>`");
    }
    if constexpr (requires { requires ChoicePolicy<typename Recipe::Choice>; }) {
      stages.consensus_ = Recipe::Choice::options;
    } else if constexpr (requires { typename Recipe::Choice; }) {
      static_assert(false, "Choice picks among captions, as in `using Choice = ByConsensus<>`");
    }
    return stages;
  }

  /// The model's `settings` with those of the stages added.
  JsonObject with_settings(JsonObject settings) const;
  /// The reverse: what the training before the stages depends on.
  JsonObject without_settings(JsonObject settings) const;
  /// Throws a UsageError for a setting that is out of range.
  void check(const JsonObject& settings) const;
  /// Throws if the reward has a model that cannot be opened, or is known not to read the dataset's language.
  void check_reward(const RowContext& context) const;

  /// Runs them on a trained captioner, and adds to the row's `details`. `validate` scores the captioner as it
  /// is. Rows that arrive with the same weights, clips and settings train once.
  void run(const RowContext& context, Captioner& captioner, const CaptionedClips& train, double dropout,
           const std::function<JsonObject()>& validate, JsonObject& details) const;

 private:
  struct RewardModel {
    std::string_view checkpoint, language;
  };

  static std::string reward_model_in(const JsonObject& settings);
  Reward reward_for(const RowContext& context, const CaptionedClips& train) const;

  std::optional<SelfCriticalOptions> self_critical_;
  std::string reward_name_;
  std::optional<RewardModel> reward_model_;
  Reward (*make_reward_)(const CaptionLists&, const RowContext&) = nullptr;
  std::optional<ConsensusOptions> consensus_;
};

/// Keeps the last epoch, unless its CIDEr-D is below half the best. For schedules whose rate falls to zero,
/// where a small validation set would only add noise.
bool latest_unless_collapsed(std::span<const EpochRecord> history, int best);

/// The work that rows with these weights, clips, seed and `settings` share for so many epochs.
SharedPhase shared_caption_phase(const RowContext& context, const Captioner& captioner,
                                 const CaptionedClips& train, const std::string& settings, int epochs);

/// Adds a warning to `details` if the `training` that fit_row described ended far below the epoch that it
/// kept.
void report_caption_collapse(const JsonObject& training, JsonObject& details);
void add_row_warning(JsonObject& details, const std::string& warning);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/caption_stages.ipp>
#endif
