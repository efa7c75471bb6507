#include <utility>

#include <vtx/encoders/classifier.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::vector<std::string> read_class_labels(const Json& config, std::int64_t classes) {
  const Json* by_number = find_member(config, "id2label");
  const Json* in_order = find_member(config, "label_names");
  std::vector<std::string> labels;
  for (std::int64_t number = 0; number < classes; ++number) {
    const Json* label = nullptr;
    if (by_number != nullptr) {
      label = find_member(*by_number, std::to_string(number));
    } else if (in_order != nullptr && in_order->is_array()) {
      label = in_order->get_array().if_contains(number);
    }
    if (label == nullptr || !label->is_string()) return {};
    labels.emplace_back(label->get_string());
  }
  return labels;
}

}  // namespace detail

VTX_INLINE std::shared_ptr<const Classifier> Classifier::find(Weights& weights, const std::string& name,
                                                              std::int64_t width, const Json& config) {
  const auto stored = weights.stored_shape(name + ".weight");
  if (stored.size() != 2 || stored[0] == 0 || stored[1] != width) return nullptr;
  return std::make_shared<const Classifier>(weights, name, width, stored[0],
                                            detail::read_class_labels(config, stored[0]));
}

VTX_INLINE Classifier::Classifier(Weights& weights, const std::string& name, std::int64_t width,
                                  std::int64_t classes, std::vector<std::string> labels)
    : head_(weights, name, width, classes, weights.has(name + ".bias")), labels_(std::move(labels)) {}

}  // namespace vtx
