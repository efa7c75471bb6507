#include <algorithm>
#include <utility>

#include <vtx/core/error.hpp>

namespace vtx {

VTX_INLINE Error::Error(std::format_args args, std::string_view message)
    : std::runtime_error(std::vformat(message, args)) {}

VTX_INLINE void throw_missing_component(std::string_view component, std::string_view feature) {
  throw Error("{} is not part of this build; configure vtx with -DVTX_WITH_{}=ON", feature, component);
}

VTX_INLINE void Problems::add(std::string message) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(std::move(message));
}

VTX_INLINE void Problems::collect(const std::function<void()>& step) {
  try {
    step();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& failure) {
    const std::scoped_lock lock(mutex_);
    if (!std::ranges::contains(messages_, failure.what())) messages_.emplace_back(failure.what());
  }
}

VTX_INLINE bool Problems::empty() const {
  const std::scoped_lock lock(mutex_);
  return messages_.empty();
}

VTX_INLINE std::vector<std::string> Problems::list() const {
  const std::scoped_lock lock(mutex_);
  return messages_;
}

VTX_INLINE void Problems::throw_if_any(std::string_view subject, std::string_view advice) const {
  const auto messages = list();
  if (messages.empty()) return;
  std::string text =
      std::format("{} has {} problem{}:", subject, messages.size(), messages.size() > 1 ? "s" : "");
  for (const auto& message : messages) text += "\n  " + message;
  if (!advice.empty()) text += std::format("\n{}", advice);
  throw Error("{}", text);
}

}  // namespace vtx
