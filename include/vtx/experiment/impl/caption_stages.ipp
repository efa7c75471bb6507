#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/experiment/caption_stages.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {
namespace detail {

inline constexpr std::string_view self_critical_prefix = "self_critical_", consensus_prefix = "consensus_";

template <class Options>
void add_stage_settings(JsonObject& settings, std::string_view prefix,
                        const std::optional<Options>& options) {
  if (!options) return;
  const Json own = to_json(*options);
  for (const auto& [key, value] : own.as_object()) settings[std::string(prefix).append(key)] = value;
}

template <class Options>
Options read_stage_settings(const JsonObject& settings, std::string_view prefix) {
  JsonObject own;
  for (const auto& [key, value] : settings) {
    if (key.starts_with(prefix)) own[key.substr(prefix.size())] = value;
  }
  return read_settings<Options>(own);
}

VTX_INLINE double validation_cider(const EpochRecord& epoch) {
  return member<double>(epoch.validation, "cider_d");
}

}  // namespace detail

VTX_INLINE void add_row_warning(JsonObject& details, const std::string& warning) {
  note("Warning: {}", warning);
  details.emplace("warnings", JsonArray()).first->value().as_array().emplace_back(warning);
}

VTX_INLINE void report_caption_collapse(const JsonObject& training, JsonObject& details) {
  const auto history = from_json<std::vector<EpochRecord>>(training.at("history"), "history");
  if (history.empty()) return;
  const auto chosen = member<std::size_t>(training, "chosen_epoch");
  const double kept = detail::validation_cider(history[chosen - 1]),
               last = detail::validation_cider(history.back());
  if (last >= kept / 2) return;
  add_row_warning(details, std::format("training collapsed: validation CIDEr-D fell from {:.3f} at epoch {}, "
                                       "which was kept, to {:.3f}; try a lower learning_rate",
                                       kept, chosen, last));
}

VTX_INLINE bool latest_unless_collapsed(std::span<const EpochRecord> history, int /*best*/) {
  const EpochRecord& highest = *std::ranges::max_element(history, {}, detail::validation_cider);
  return detail::validation_cider(history.back()) >= detail::validation_cider(highest) / 2;
}

VTX_INLINE SharedPhase shared_caption_phase(const RowContext& context, const Captioner& captioner,
                                            const CaptionedClips& train, const std::string& settings,
                                            int epochs) {
  TensorMap tensors = state_of(captioner.network());
  tensors["captions"] = train.captions.rows;
  if (train.tags.defined()) tensors["tags"] = train.tags;
  for (const Ragged& stream : train.clips.streams) tensors[std::to_string(tensors.size())] = stream.rows;
  const std::string identity =
      fingerprint(std::format("{} {} {}", fingerprint(tensors), context.seed, settings));
  return {epochs, checkpoint_path(context, identity), identity};
}

VTX_INLINE JsonObject CaptionStages::with_settings(JsonObject settings) const {
  detail::add_stage_settings(settings, detail::self_critical_prefix, self_critical_);
  if (reward_model_) settings["reward_model"] = reward_model_->checkpoint;
  detail::add_stage_settings(settings, detail::consensus_prefix, consensus_);
  return settings;
}

VTX_INLINE JsonObject CaptionStages::without_settings(JsonObject settings) const {
  for (const auto& entry : with_settings({})) settings.stable_erase(entry.key());
  return settings;
}

VTX_INLINE void CaptionStages::check(const JsonObject& settings) const {
  if (self_critical_) {
    const auto options =
        detail::read_stage_settings<SelfCriticalOptions>(settings, detail::self_critical_prefix);
    require_setting(settings, "self_critical_epochs", 0, 1e5);
    require_setting(settings, "self_critical_batch_clips", 1, 1 << 16);
    require_setting(settings, "self_critical_samples", options.baseline == RewardBaseline::greedy ? 1 : 2,
                    max_caption_samples);
    require_setting(settings, "self_critical_learning_rate", 0, 1e3);
    require_setting(settings, "self_critical_cross_entropy_share", 0, 1);
  }
  if (consensus_) {
    detail::read_stage_settings<ConsensusOptions>(settings, detail::consensus_prefix);
    require_setting(settings, "consensus_beams", 1, max_beams);
    require_setting(settings, "consensus_samples", 0, max_caption_samples);
    require_setting(settings, "consensus_fluency", 0, 1e3);
  }
}

VTX_INLINE std::string CaptionStages::reward_model_in(const JsonObject& settings) {
  return member_or<std::string>(settings, "reward_model", "");
}

VTX_INLINE void CaptionStages::check_reward(const RowContext& context) const {
  if (!reward_model_) return;
  const auto [checkpoint, language] = *reward_model_;
  if (reward_model_in(context.settings) == checkpoint && context.dataset.language != language) {
    throw Error("the reward's model {} knows only '{}', and the captions are '{}'; --set reward_model=NAME",
                checkpoint, language, context.dataset.language);
  }
  make_reward_({{"one clip"}, {"and another"}}, context);  // CIDEr-D warns of a single clip
}

// Each language has its own, or its commonest words would seem rare for being absent from the others.
VTX_INLINE Reward CaptionStages::reward_for(const RowContext& context, const CaptionedClips& train) const {
  std::vector<Reward> rewards;
  std::vector<std::size_t> first_clips{0};
  for (const CaptionLists& references : train.texts) {
    rewards.push_back(make_reward_(references, context));
    first_clips.push_back(first_clips.back() + references.size());
  }
  return [rewards = std::move(rewards), first_clips](std::size_t clip, std::string_view caption) {
    const auto part = std::ranges::upper_bound(first_clips, clip) - first_clips.begin() - 1;
    return rewards[part](clip - first_clips[part], caption);
  };
}

VTX_INLINE void CaptionStages::run(const RowContext& context, Captioner& captioner,
                                   const CaptionedClips& train, double dropout,
                                   const std::function<JsonObject()>& validate, JsonObject& details) const {
  if (self_critical_) {
    const auto options =
        detail::read_stage_settings<SelfCriticalOptions>(context.settings, detail::self_critical_prefix);
    check_reward(context);
    note("Self-critical training on {}", reward_name_);
    const TensorMap weights = trainable_state_of(captioner.network());
    TensorMap before;
    for (const auto& [name, weight] : weights) before[name] = weight.detach().clone();
    SelfCriticalTask task(captioner, train, reward_for(context, train), options, dropout, validate);
    AdamW optimizer({{weights, options.learning_rate}});
    const SharedPhase shared = shared_caption_phase(
        context, captioner, train,
        format_json(JsonArray{reward_name_ + reward_model_in(context.settings), dropout, to_json(options)}),
        options.epochs);
    const JsonObject stage = fit_row(context, captioner.network(), task, optimizer, "cider_d",
                                     {.epochs = options.epochs,
                                      .schedule = warmup_cosine(0.05),
                                      .selection = latest_unless_collapsed,
                                      .identity = fingerprint(before),
                                      .checkpoint_gap_s = 20,
                                      .shared = shared},
                                     "self-critical");
    details["self_critical"] = stage;
    report_caption_collapse(stage, details);
    const auto cider_of = [](const JsonObject& training) {
      return member<double>(training.at("validation"), "cider_d");
    };
    if (cider_of(stage) < cider_of(details) / 2) {
      restore(weights, before, "the weights before self-critical training");
      add_row_warning(
          details,
          std::format(
              "self-critical training was undone, as it took validation CIDEr-D from {:.3f} to {:.3f}; "
              "try a lower self_critical_learning_rate",
              cider_of(details), cider_of(stage)));
    } else {
      record_validation(details, "cider_d", stage.at("validation").as_object());
    }
  }
  if (consensus_) {
    if (captioner.corpus.empty()) captioner.corpus[captioner.language] = train.texts.front();
    captioner.select_by_consensus(
        detail::read_stage_settings<ConsensusOptions>(context.settings, detail::consensus_prefix));
    record_validation(details, "cider_d", validate());
  }
}

}  // namespace vtx
