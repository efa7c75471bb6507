#include <initializer_list>
#include <iostream>

#include <vtx/core/progress.hpp>
#include <vtx/models/export.hpp>
#include <vtx/models/saved_retrieval_model.hpp>

#include "../commands.hpp"

namespace vtx::commands {

void export_model(Arguments arguments) {
  Path folder, out;
  RuntimeOptions runtime{.precision = "fp32"};
  CommandLine line(
      "vtx export M [--out DIR]",
      "Writes a retrieval model for Python: towers for Transformers, and a loader for the rest.");
  line.positional("M", folder)
      .option("out", out, "A new or empty folder; by default M-export")
      .option("device", runtime.device, "Where the scores that check the export are computed")
      .parse(arguments);
  const auto model = load_retrieval_model(folder, runtime.start());
  if (out.empty()) out = std::filesystem::canonical(folder).concat("-export");

  const std::initializer_list<LoaderFile> loader{
#include "vtx_export_files.inc"  // tools/vtx_export, from cmake/export.cmake
  };
  try {
    export_retrieval_model(*model, out, loader);
  } catch (const Error& failure) {
    throw Error("cannot export {}: {}", folder.string(), failure.what());
  }
  std::cout << out.string() << '\n';
  note("In that folder, `python -m vtx_export` checks that Python gets vtx's scores");
}

}  // namespace vtx::commands
