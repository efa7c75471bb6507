#include <vector>

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace vtx;
  const std::vector<Command> all{
      {"caption", "Describes videos", commands::caption},
      {"check", "Validates a dataset", commands::check},
      {"corpus", "Describes, compares and translates caption files", commands::corpus},
      {"encode", "Turns a folder of videos into frame features", commands::encode},
      {"evaluate", "Scores a saved model", commands::evaluate},
      {"score", "Scores captions against references", commands::score},
  };
  return run_main(argc, argv, [&](Arguments arguments) { run_command("vtx", all, arguments); });
}
