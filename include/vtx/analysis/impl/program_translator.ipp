#include <array>
#include <cerrno>
#include <format>
#include <system_error>

#include <boost/scope/scope_exit.hpp>
#include <boost/scope/unique_fd.hpp>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vtx/analysis/program_translator.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {
namespace detail {

[[noreturn]] VTX_INLINE void throw_cannot_start_translator(int code = errno) {
  throw Error("cannot start the translator: {}", std::generic_category().message(code));
}

/// The input is a file in memory rather than a pipe, so neither side can block the other, and a program
/// that stops reading raises no SIGPIPE here.
VTX_INLINE boost::scope::unique_fd lines_in_memory_file(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  boost::scope::unique_fd file(memfd_create("captions", MFD_CLOEXEC));
  if (!file || pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text))
    throw_cannot_start_translator();
  return file;
}

VTX_INLINE pid_t start_shell_command(std::string command, int input, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const boost::scope::scope_exit release([&] { posix_spawn_file_actions_destroy(&actions); });
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::string shell = "/bin/sh", option = "-c";
  const std::array<char*, 4> arguments{shell.data(), option.data(), command.data(), nullptr};
  pid_t process = 0;
  const int failure = posix_spawn(&process, shell.c_str(), &actions, nullptr, arguments.data(), environ);
  if (failure != 0) throw_cannot_start_translator(failure);
  return process;
}

}  // namespace detail

VTX_INLINE std::vector<std::string> ProgramTranslator::translate(std::span<const std::string> texts) const {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) detail::throw_cannot_start_translator();
  boost::scope::unique_fd reading(ends[0]), writing(ends[1]);
  const pid_t process =
      detail::start_shell_command(command, detail::lines_in_memory_file(texts).get(), writing.get());

  std::string output;
  int status = 0;
  try {
    const boost::scope::scope_exit wait([&] {
      reading.reset();
      waitpid(process, &status, 0);
    });
    writing.reset();
    output = read_text(std::format("/dev/fd/{}", reading.get()));
  } catch (const Error& failure) {
    throw Error("cannot use the translator's output: {}", failure.what());
  }
  if (status != 0) {
    throw Error("the translator {} {} on the batch that starts with \"{:.60}\". Earlier batches are kept",
                WIFSIGNALED(status) ? "was killed by signal" : "exited with status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), texts.front());
  }
  std::vector<std::string> lines;
  for (std::string_view rest = output; !rest.empty();) lines.emplace_back(take_line(rest));
  return lines;
}

}  // namespace vtx
