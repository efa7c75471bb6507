#include <atomic>
#include <iostream>
#include <map>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/media/stored_frames.hpp>
#include <vtx/samplers/frame_rules.hpp>

#include "../commands.hpp"

namespace vtx::commands {
namespace {

void encode_on_rank(Arguments arguments) {
  Path folder, out;
  std::string visual(clip::VisionB32::checkpoint), frames = "one-per-second:12";
  RuntimeOptions runtime;
  bool pixels = false, no_cache = false, json = false;
  CommandLine line("vtx encode FOLDER --visual NAME --out DIR",
                   "Writes the features of each video in FOLDER to DIR/<clip>.npy, as [frames, width].");
  line.positional("FOLDER", folder)
      .option("visual", visual, "Visual tower: a hub name or a folder")
      .option("out", out, "Folder for the features; without it they only go to the cache")
      .option("frames", frames, "one-per-second:N, whole-frame-rate:N, uniform:N or tsn:N");
  runtime.add_to(line);
  line.flag("pixels", pixels,
            "Write the tower's input to DIR/<clip>.frames instead, to fine-tune without FFmpeg")
      .flag("no-cache", no_cache, "Neither read nor fill the feature cache")
      .flag("json", json, "Print the counts and the speed as JSON")
      .parse(arguments);

  if (pixels && out.empty()) throw UsageError("--pixels needs --out DIR");
  FrameSource source{parse_frame_sampling(frames), no_cache ? TensorCache::none() : TensorCache()};
  const Runtime chosen = runtime.start();
  Problems problems;
  std::vector<Clip> clips;  // every n-th, for this rank to encode and write
  std::vector<Path> targets;
  std::map<Path, Path> video_of_target;
  for (int number = 0; const Path& video : find_videos(folder)) {
    const Path target =
        out / video.lexically_relative(folder).replace_extension(pixels ? stored_frames_extension : ".npy");
    if (number++ % rank_count() == this_rank()) {
      clips.push_back({video});
      targets.push_back(target);
    }
    if (const auto [other, is_new] = video_of_target.emplace(target, video); !is_new) {
      problems.add(std::format("{} and {} would both become {}; rename one", other->second.string(),
                               video.string(), other->first.string()));
    }
  }
  if (video_of_target.empty()) throw Error("{} holds no videos", folder.string());
  problems.throw_if_any(folder.string());
  const auto tower = load_visual_tower(Repository(visual), chosen);
  tower->warm_up();
  if (tower->reads_whole_clips())
    source.sampling = parse_frame_sampling(std::format("uniform:{}", tower->clip_frames));

  wait_for_ranks();
  const Stopwatch watch;
  std::atomic<std::int64_t> own_clips = 0, own_frames = 0;
  Problems unreadable;
  if (pixels) {
    const Resize& resize = tower->preprocessing.resize;
    Progress progress("Decoding video", std::ssize(clips), "clips");
    parallel_for(clips.size(), [&](std::size_t index) {
      unreadable.collect([&] {
        const StoredFrames stored{source.frames(clips[index], resize),
                                  describe_framing(source.sampling.name, resize)};
        write_stored_frames(targets[index], stored);
        ++own_clips;
        own_frames += stored.frames.count();
      });
      progress.advance();
    });
  } else {
    const Alone alone;
    encode_clips(*tower, clips, source, unreadable, [&](std::size_t index, const at::Tensor& features) {
      if (!out.empty()) {
        write_npy(targets[index], std::span(features.const_data_ptr<float>(), features.numel()),
                  features.sizes(), Durability::cached);
      }
      ++own_clips;
      own_frames += features.size(0);
    });
  }
  gather_problems(unreadable, problems);
  const auto clip_count = static_cast<std::int64_t>(sum_over_ranks(own_clips)),
             frame_count = static_cast<std::int64_t>(sum_over_ranks(own_frames));
  const double frames_per_s = static_cast<double>(frame_count) / watch.seconds();
  if (json) {
    std::cout << format_json({{"clips", clip_count}, {"frames", frame_count}, {"frames_per_s", frames_per_s}})
              << '\n';
  } else {
    std::cout << std::format("{} clips, {} frames, {:.1f} frames/s\n", clip_count, frame_count, frames_per_s);
  }
  problems.throw_if_any(folder.string(), "The other videos were encoded.");
}

}  // namespace

void encode(Arguments arguments) {
  run_on_ranks([&] { encode_on_rank(arguments); });
}

}  // namespace vtx::commands
