#pragma once

#include <filesystem>
#include <format>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

/// A command line without the program's name.
using Arguments = std::span<const std::string>;

/// Binds options to variables, whose initial values are the defaults. Boost.Program_Options parses.
///
///     CommandLine line("vtx check DIR", "Validates a dataset.");
///     line.positional("DIR", folder).option("language", language, "Language of the captions");
///     line.parse(arguments);
class CommandLine {
 public:
  CommandLine(std::string usage, std::string summary);
  ~CommandLine();

  /// T is std::string, std::filesystem::path, an integer, double, or a std::optional of one.
  /// A std::vector of one takes the option repeatedly.
  template <class T>
  CommandLine& option(const std::string& name, T& target, const std::string& help) {
    return add(name, binding(name, target), help, Presence::optional);
  }
  template <class T>
  CommandLine& required(const std::string& name, T& target, const std::string& help) {
    return add(name, binding(name, target), help, Presence::required);
  }
  /// A required argument without a flag. A std::vector takes all that remain.
  template <class T>
  CommandLine& positional(const std::string& name, T& target) {
    return add(name, binding(name, target), "", Presence::positional);
  }
  /// `--name VALUE` appends "name=VALUE" to `assignments`, in its place among the other options that do.
  CommandLine& shorthand(const std::string& name, std::vector<std::string>& assignments,
                         const std::string& help);
  CommandLine& flag(const std::string& name, bool& target, const std::string& help);

  /// Adds `--config FILE`: `name = value` lines, which the command line overrides.
  CommandLine& config_file();

  /// Throws UsageError, or HelpShown after printing the help.
  void parse(Arguments arguments);

 private:
  enum class Presence { optional, required, positional };
  struct Binding {
    std::function<void(const std::string&)> assign;
    std::string shown_default = {};
    bool repeats = false;
  };
  struct State;

  static void read(const std::string& name, const std::string& text, long long& value);
  static void read(const std::string& name, const std::string& text, double& value);
  [[noreturn]] static void throw_out_of_range(const std::string& name, const std::string& text);

  template <class T>
  static T convert(const std::string& name, const std::string& text) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::conditional_t<std::is_integral_v<T>, long long, double> value{};
      read(name, text, value);
      if constexpr (std::is_integral_v<T>) {
        if (!std::in_range<T>(value)) throw_out_of_range(name, text);
      }
      return static_cast<T>(value);
    } else {
      return T(text);
    }
  }
  template <class T>
  static Binding binding(const std::string& name, T& target) {
    Binding result{[name, &target](const std::string& text) { target = convert<T>(name, text); }};
    if constexpr (std::is_arithmetic_v<T>) {
      result.shown_default = std::format("{}", target);
    } else {
      result.shown_default = std::string(target);
    }
    return result;
  }
  template <class T>
  static Binding binding(const std::string& name, std::optional<T>& target) {
    return {[name, &target](const std::string& text) { target = convert<T>(name, text); }};
  }
  template <class T>
  static Binding binding(const std::string& name, std::vector<T>& target) {
    return {[name, &target](const std::string& text) { target.push_back(convert<T>(name, text)); }, "", true};
  }
  CommandLine& add(const std::string& name, Binding binding, const std::string& help, Presence presence);

  std::unique_ptr<State> state_;
};

/// Ends a program successfully after --help.
struct HelpShown : std::exception {};

struct Command {
  std::string_view name, summary;
  void (*run)(Arguments);
};

/// Runs the command that the first argument names. `program` is what precedes it, such as "vtx corpus".
void run_command(std::string_view program, std::span<const Command> commands, Arguments arguments);

/// "; did you mean X?" for the nearest of `names`, or nothing if none is near.
std::string suggestion(std::string_view typed, std::span<const std::string> names);

/// The body of `main`. Prints what `program` throws and returns the exit code: 0 done, 1 bad input or
/// failure, 2 wrong usage.
int run_main(int argc, const char* const* argv, const std::function<void(Arguments)>& program);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/core/impl/command_line.ipp>
#endif
