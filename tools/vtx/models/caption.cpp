#include <iostream>
#include <optional>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/metrics/diversity.hpp>
#include <vtx/models/saved_captioner.hpp>

#include "../commands.hpp"

namespace vtx {
namespace {

// The draws are keyed by the video's name, as a dataset's are by the clip's id.
JsonObject draw_captions(const Captioner& captioner, const ClipStreams& inputs, const Path& video, int count,
                         std::uint64_t seed) {
  const CaptionLists drawn =
      captioner.drawn_captions(inputs, std::array{Random{seed}.fork(video.stem().string())}, count);
  JsonObject found{{"captions", to_json(drawn.front())}};
  if (count == 1) return found;
  const CaptionDiversity diversity = caption_diversity(drawn, DocumentFrequencies(words_and_end(drawn)));
  found.insert({{"mbleu4", diversity.mbleu4}, {"div1", diversity.div1}, {"div2", diversity.div2}});
  return found;
}

void print_captions(const JsonObject& result) {
  const auto path = member<std::string>(result, "path");
  for (const auto& text : member_or(result, "captions", std::vector{member<std::string>(result, "caption")}))
    std::cout << path << '\t' << text << '\n' << std::flush;
  if (!result.contains("mbleu4")) return;
  const auto percent = [&](const char* key) { return 100 * member<double>(result, key); };
  note("{}: mBLEU-4 {:.1f}, Div-1 {:.1f}, Div-2 {:.1f}", path, percent("mbleu4"), percent("div1"),
       percent("div2"));
}

}  // namespace
}  // namespace vtx

void vtx::commands::caption(Arguments arguments) {
  std::vector<Path> paths;
  Path folder;
  std::optional<int> beams, count;
  std::uint64_t seed = 0;
  std::string language;
  RuntimeOptions runtime;
  bool json = false;
  CommandLine line("vtx caption VIDEO... --model M", "Describes videos, or all the videos in folders.");
  line.positional("VIDEO", paths)
      .required("model", folder, "Model folder, as an experiment saves it")
      .option("language", language,
              "One of the model's languages; by default the one that it was trained for")
      .option("beams", beams, "Width of the search; by default as the model was evaluated")
      .option("count", count, "Draw so many captions of each video")
      .option("seed", seed, "Of those draws");
  runtime.add_to(line);
  line.flag("json", json, "Print a list of path and caption").parse(arguments);
  if (beams && (*beams < 1 || *beams > max_beams))
    throw UsageError("--beams must be from 1 to {}, not {}", max_beams, *beams);

  if (count && (*count < 1 || *count > max_beams))
    throw UsageError("--count must be from 1 to {}, not {}", max_beams, *count);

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
      JsonObject result{{"path", video.string()}, {"caption", captioner->caption(inputs).front()}};
      if (count) {
        const JsonObject drawn = draw_captions(*captioner, inputs, video, *count, seed);
        result.insert(drawn.begin(), drawn.end());
      }
      if (!json) print_captions(result);
      results.push_back(std::move(result));
    }
  }
  if (json) std::cout << format_json(results) << '\n';
  problems.throw_if_any("The input", results.empty() ? "" : "The other videos were described.");
}
