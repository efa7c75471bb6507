#include <string_view>
#include <vector>

#include <vtx/core/launch.hpp>

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace vtx;
  const std::vector<Command> all{
      {"caption", "Describes videos", commands::caption},
      {"check", "Validates a dataset", commands::check},
      {"corpus", "Describes, compares and translates caption files", commands::corpus},
      {"encode", "Turns a folder of videos into frame features", commands::encode},
      {"evaluate", "Scores a saved model", commands::evaluate},
      {"export", "Writes a model for use in Python", commands::export_model},
      {"index", "Adds a folder of videos to a search index", commands::index},
      {"report", "Writes runs as one HTML page, or their tables", commands::report},
      {"score", "Scores captions against references", commands::score},
      {"search", "Finds moments by a sentence, clip or image", commands::search},
      {"serve", "Serves an index as a web page", commands::serve},
  };
  // Under a launcher, the first rank alone runs a command that does not divide its work.
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (launch().rank > 0 && name != "encode" && name != "evaluate") return 0;
  return run_main(argc, argv, [&](Arguments arguments) { run_command("vtx", all, arguments); });
}
