#include <algorithm>
#include <charconv>
#include <cmath>
#include <iostream>
#include <numeric>
#include <sstream>

#include <boost/program_options.hpp>

#include <vtx/core/command_line.hpp>
#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/io/files.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::size_t letter_edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::generate(row, [next = 0UZ]() mutable { return next++; });
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

template <class Number>
bool parse_whole_text(const std::string& text, Number& value) {
  const char* last = text.data() + text.size();
  const auto [end, failure] = std::from_chars(text.data(), last, value);
  return failure == std::errc() && end == last;
}

VTX_INLINE std::vector<boost::program_options::option> store_config_file(
    const std::string& path, const boost::program_options::parsed_options& typed,
    boost::program_options::variables_map& given) {
  namespace po = boost::program_options;
  std::istringstream text(read_text(path));
  try {
    po::parsed_options file = po::parse_config_file(text, *typed.description);
    // Of a flag, Boost keeps the first value.
    std::erase_if(file.options, [&](const po::option& option) {
      return std::ranges::contains(typed.options, option.string_key, &po::option::string_key) &&
             !typed.description->find(option.string_key, false).semantic()->is_composing();
    });
    po::store(file, given);
    return file.options;
  } catch (const po::unknown_option& failure) {
    std::vector<std::string> names;
    for (const auto& known : typed.description->options()) names.push_back(known->long_name());
    throw UsageError("{}: {}{}", path, failure.what(), suggestion(failure.get_option_name(), names));
  } catch (const po::error& failure) {
    throw UsageError("{}: {}", path, failure.what());
  }
}

}  // namespace detail

struct CommandLine::State {
  struct Entry {
    std::string name;
    Binding binding;
    Presence presence;
  };
  std::string usage, summary;
  boost::program_options::options_description listed{"Options", 110}, unlisted;
  boost::program_options::positional_options_description positions;
  std::vector<Entry> entries;
};

VTX_INLINE CommandLine::CommandLine(std::string usage, std::string summary)
    : state_(std::make_unique<State>(std::move(usage), std::move(summary))) {}

VTX_INLINE CommandLine::~CommandLine() = default;

VTX_INLINE void CommandLine::read(const std::string& name, const std::string& text, long long& value) {
  if (!detail::parse_whole_text(text, value))
    throw UsageError("--{} takes a whole number, not '{}'", name, text);
}

VTX_INLINE void CommandLine::read(const std::string& name, const std::string& text, double& value) {
  if (!detail::parse_whole_text(text, value) || !std::isfinite(value)) {
    throw UsageError("--{} takes a number, not '{}'", name, text);
  }
}

VTX_INLINE void CommandLine::throw_out_of_range(const std::string& name, const std::string& text) {
  throw UsageError("--{} cannot be {}: it is out of range", name, text);
}

VTX_INLINE CommandLine& CommandLine::add(const std::string& name, Binding binding, const std::string& help,
                                         Presence presence) {
  auto* value = boost::program_options::value<std::vector<std::string>>()->value_name("VALUE")->composing();
  if (presence == Presence::positional) {
    state_->unlisted.add_options()(name.c_str(), value);
    state_->positions.add(name.c_str(), binding.repeats ? -1 : 1);
  } else {
    std::string text = help;
    if (presence == Presence::required) {
      text += " (required)";
    } else if (!binding.shown_default.empty()) {
      text += std::format(" (default: {})", binding.shown_default);
    }
    state_->listed.add_options()(name.c_str(), value, text.c_str());
  }
  state_->entries.push_back({name, std::move(binding), presence});
  return *this;
}

VTX_INLINE CommandLine& CommandLine::shorthand(const std::string& name, std::vector<std::string>& assignments,
                                               const std::string& help) {
  return add(name,
             {[name, &assignments](const std::string& text) { assignments.push_back(name + "=" + text); }},
             help, Presence::optional);
}

VTX_INLINE CommandLine& CommandLine::flag(const std::string& name, bool& target, const std::string& help) {
  state_->listed.add_options()(name.c_str(), boost::program_options::bool_switch(&target), help.c_str());
  return *this;
}

VTX_INLINE CommandLine& CommandLine::config_file() {
  state_->listed.add_options()("config", boost::program_options::value<std::string>()->value_name("FILE"),
                               "Options as `name = value` lines; the command line overrides them");
  return *this;
}

VTX_INLINE void CommandLine::parse(Arguments arguments) {
  namespace po = boost::program_options;
  state_->listed.add_options()("help,h", "Show this help");
  po::options_description all;
  all.add(state_->listed).add(state_->unlisted);
  po::variables_map given;
  std::vector<po::option> in_order;
  try {
    const auto typed =
        po::command_line_parser(std::vector(arguments.begin(), arguments.end()))
            .options(all)
            .positional(state_->positions)
            .style(po::command_line_style::default_style & ~po::command_line_style::allow_guessing)
            .run();
    // Values accumulate, and the last one wins: the file goes first.
    if (const auto config = std::ranges::find(typed.options, "config", &po::option::string_key);
        config != typed.options.end()) {
      in_order = detail::store_config_file(config->value.front(), typed, given);
    }
    in_order.insert(in_order.end(), typed.options.begin(), typed.options.end());
    po::store(typed, given);
    po::notify(given);
  } catch (const po::unknown_option& failure) {
    std::vector<std::string> names;
    for (const auto& known : state_->listed.options()) names.push_back("--" + known->long_name());
    const std::string typed = failure.get_option_name();
    throw UsageError("{}{}", failure.what(), suggestion(typed.substr(0, typed.find('=')), names));
  } catch (const po::error& failure) {
    throw UsageError("{}\nusage: {}", failure.what(), state_->usage);
  }

  if (given.contains("help")) {
    std::cout << std::format("usage: {}\n\n{}\n\n", state_->usage, state_->summary) << state_->listed;
    throw HelpShown();
  }
  for (const auto& [name, binding, presence] : state_->entries) {
    if (!given.contains(name) && presence != Presence::optional) {
      throw UsageError("{}{} is missing\nusage: {}", presence == Presence::required ? "--" : "", name,
                       state_->usage);
    }
  }
  for (const po::option& option : in_order) {
    const auto entry = std::ranges::find(state_->entries, option.string_key, &State::Entry::name);
    if (entry != state_->entries.end()) std::ranges::for_each(option.value, entry->binding.assign);
  }
}

VTX_INLINE void run_command(std::string_view program, std::span<const Command> commands,
                            Arguments arguments) {
  std::string usage = std::format("usage: {} COMMAND [--help]\n", program);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (!arguments.empty() && command.name == arguments.front()) return command.run(arguments.subspan(1));
    usage += std::format("\n  {:<11}{}", command.name, command.summary);
    names.emplace_back(command.name);
  }
  if (arguments.empty()) throw UsageError("a command is missing\n{}", usage);
  if (arguments.front() != "--help" && arguments.front() != "-h") {
    throw UsageError("unknown command '{}'{}\n{}", arguments.front(), suggestion(arguments.front(), names),
                     usage);
  }
  std::cout << usage << '\n';
}

VTX_INLINE std::string suggestion(std::string_view typed, std::span<const std::string> names) {
  const auto distance = [&](const std::string& name) { return detail::letter_edit_distance(typed, name); };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest == names.end() || distance(*nearest) > std::max(2UZ, nearest->size() * 2 / 5)) return "";
  return std::format("; did you mean {}?", *nearest);
}

VTX_INLINE int run_main(int argc, const char* const* argv, const std::function<void(Arguments)>& program) {
  try {
    program(std::vector<std::string>(argv + 1, argv + argc));
    if (!std::cout.flush()) throw Error("cannot write to standard output");
    return 0;
  } catch (const HelpShown&) {
    return 0;
  } catch (const UsageError& failure) {
    note("error: {}", failure.what());
    return 2;
  } catch (const std::exception& failure) {
    note("error: {}", failure.what());
    return 1;
  }
}

}  // namespace vtx
