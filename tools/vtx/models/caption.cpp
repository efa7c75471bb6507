#include <iostream>
#include <optional>
#include <vector>

#include <vtx/data/video_files.hpp>
#include <vtx/models/saved_captioner.hpp>

#include "../commands.hpp"

void vtx::commands::caption(Arguments arguments) {
  std::vector<Path> paths;
  Path folder;
  std::optional<int> beams;
  std::string language;
  RuntimeOptions runtime;
  bool json = false;
  CommandLine line("vtx caption VIDEO... --model M", "Describes videos, or all the videos in folders.");
  line.positional("VIDEO", paths)
      .required("model", folder, "Model folder, as an experiment saves it")
      .option("language", language,
              "One of the model's languages; by default the one that it was trained for")
      .option("beams", beams, "Width of the search; by default as the model was evaluated");
  runtime.add_to(line);
  line.flag("json", json, "Print a list of path and caption").parse(arguments);
  if (beams && (*beams < 1 || *beams > max_beams))
    throw UsageError("--beams must be from 1 to {}, not {}", max_beams, *beams);

  const auto captioner = load_captioner(folder, runtime.start());
  captioner->beams = beams.value_or(captioner->beams);
  if (!language.empty()) captioner->choose_language(language);
  const TensorCache cache;
  Problems problems;
  JsonArray results;
  for (const Path& path : paths) {
    const auto videos = std::filesystem::is_directory(path) ? find_videos(path) : std::vector{path};
    if (videos.empty()) problems.add(std::format("{} holds no videos", path.string()));
    for (const Path& video : videos) {
      Problems own;
      const ClipStreams inputs = captioner->read(std::vector{Clip{video}}, cache, own);
      for (const std::string& problem : own.list()) problems.add(problem);
      if (!own.empty()) continue;
      const std::string text = captioner->caption(inputs).front();
      results.push_back(JsonObject{{"path", video.string()}, {"caption", text}});
      if (!json) std::cout << video.string() << '\t' << text << '\n' << std::flush;
    }
  }
  if (json) std::cout << format_json(results) << '\n';
  problems.throw_if_any("The input", results.empty() ? "" : "The other videos were described.");
}
