#pragma once

#include <format>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

/// Bad input or a failure (exit code 1). The message says what failed, on which file or option, what was
/// expected, what was found and what to try.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(std::format_string<Args...> message, Args&&... args)
      : Error(std::make_format_args(args...), message.get()) {}

 private:
  Error(std::format_args args, std::string_view message);
};

/// A wrong command line (exit code 2).
class UsageError : public Error {
 public:
  using Error::Error;
};

/// What a feature throws when the build left out its optional component, such as "FFMPEG".
[[noreturn]] void throw_missing_component(std::string_view component, std::string_view feature);

/// Collects faults so that the user sees all of them at once. Thread-safe.
class Problems {
 public:
  void add(std::string message);
  /// Runs `step`, and adds the Error that it throws, unless that is a UsageError or is listed already.
  void collect(const std::function<void()>& step);
  bool empty() const;
  std::vector<std::string> list() const;

  /// Throws one Error that lists every problem found in `subject`, followed by `advice`.
  void throw_if_any(std::string_view subject, std::string_view advice = "") const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> messages_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/core/impl/error.ipp>
#endif
