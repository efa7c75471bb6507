#include <map>
#include <utility>
#include <vector>

#include <vtx/experiment/retrieval_options.hpp>
#include <vtx/experiment/settings.hpp>

namespace vtx {

VTX_INLINE RetrievalOptions read_retrieval_options(const RetrievalOptions& defaults,
                                                   const JsonObject& assigned) {
  JsonObject settings = to_json(defaults).as_object();
  for (const auto& entry : assigned) settings[entry.key()] = entry.value();
  const auto options = read_settings<RetrievalOptions>(settings);
  require_setting(settings, "frozen_blocks", -1, 256);
  require_setting(settings, "epochs", 0, 1e6);
  require_setting(settings, "batch_size", 2, 1 << 16);
  require_setting(settings, "warmup", 0, 1);
  require_setting(settings, "dropout", 0, 0.99);
  require_setting(settings, "projection_width", 1, 1 << 13);
  require_setting(settings, "max_words", 3, 1 << 12);
  for (const char* key : {"learning_rate", "tower_learning_rate", "untrained_learning_rate", "weight_decay"})
    require_setting(settings, key, 0, 1e3);
  require_setting(settings, "max_gradient_norm", 1e-6, 1e12);
  for (const char* key : {"activation_gib", "chunk_size", "stem_cache_gib"})
    require_setting(settings, key, 0, 1 << 16);
  return options;
}

VTX_INLINE std::unique_ptr<Optimizer> retrieval_optimizer(const Retriever& model,
                                                          const RetrievalOptions& options) {
  const RetrieverParts& parts = model.parts();
  const auto tower_rate = [&](const Tower& tower) {
    return tower.is_pretrained() ? options.tower_learning_rate : options.untrained_learning_rate;
  };
  const auto rate_of = [&](const std::string& name) {
    if (name.starts_with("visual.")) return tower_rate(*parts.visual);
    if (name.starts_with("text.")) return tower_rate(*parts.text);
    const bool is_clips_scale = name == "head.log_scale" && parts.projection_width == 0;
    return is_clips_scale ? options.tower_learning_rate : options.learning_rate;
  };

  std::map<std::pair<double, bool>, TensorMap> by_rule;
  for (const auto& [name, parameter] : trainable_state_of(model)) {
    const bool decays =
        options.decay_rule == DecayRule::matrices ? parameter.dim() > 1 : !name.contains("bias");
    by_rule[{rate_of(name), decays}][name] = parameter;
  }
  std::vector<ParameterGroup> groups;
  groups.reserve(by_rule.size());
  for (auto& [rule, parameters] : by_rule)
    groups.push_back({std::move(parameters), rule.first, rule.second ? options.weight_decay : 0});

  constexpr AdamOptions adam{.beta2 = 0.98, .epsilon = 1e-6};
  if (options.optimizer == AdamKind::bert_adam) return std::make_unique<BertAdam>(std::move(groups), adam);
  return std::make_unique<AdamW>(std::move(groups), adam);
}

}  // namespace vtx
