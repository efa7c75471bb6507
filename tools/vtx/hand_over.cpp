// Loading LibTorch takes longer than scoring a test set's captions. So `vtx` is built without it, with this
// file in place of models/, and whatever needs a model restarts the command in its twin `vtx-models`.
#include <cerrno>
#include <system_error>
#include <vector>

#include <unistd.h>

#include <vtx/core/error.hpp>
#include <vtx/io/files.hpp>

#include "commands.hpp"
#include "score_towers.hpp"

namespace vtx::commands {
namespace {

[[noreturn]] void hand_over() {
  const Path twin = std::filesystem::read_symlink("/proc/self/exe").replace_filename("vtx-models");
  std::string line = read_bytes("/proc/self/cmdline");
  std::vector<char*> arguments;
  for (std::size_t start = 0; start < line.size(); start = line.find('\0', start) + 1)
    arguments.push_back(&line[start]);
  arguments.push_back(nullptr);
  execv(twin.c_str(), arguments.data());
  throw Error("cannot start {}: {}", twin.string(), std::generic_category().message(errno));
}

}  // namespace

LoadedTowers load_towers(const TowerRequest& /*request*/) { hand_over(); }
void caption(Arguments /*arguments*/) { hand_over(); }
void encode(Arguments /*arguments*/) { hand_over(); }
void evaluate(Arguments /*arguments*/) { hand_over(); }
void export_model(Arguments /*arguments*/) { hand_over(); }
void index(Arguments /*arguments*/) { hand_over(); }
void search(Arguments /*arguments*/) { hand_over(); }
void serve(Arguments /*arguments*/) { hand_over(); }

}  // namespace vtx::commands
