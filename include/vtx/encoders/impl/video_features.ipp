#include <algorithm>
#include <utility>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/families.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/encoders/video_features.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::int64_t class_count_of(const VisualTower& tower) {
  return tower.classifier ? tower.classifier->classes() : 0;
}

// Each clip is pooled alone and on one thread, which keeps the order of its sums fixed.
VTX_INLINE PooledFeatures pool_clips(const VisualTower& tower, std::span<const Clip> clips,
                                     const FrameSource& source, Problems& problems) {
  PooledFeatures pooled{at::zeros({std::ssize(clips), tower.output_width}),
                        at::zeros({std::ssize(clips), class_count_of(tower)})};
  encode_clips(tower, clips, source, problems, [&](std::size_t index, const at::Tensor& frames) {
    const auto row = static_cast<std::int64_t>(index);
    pooled.visual[row].copy_(frames.mean(0));
    if (tower.classifier) pooled.classes[row].copy_(tower.classifier->probabilities(frames).mean(0));
  });
  return pooled;
}

}  // namespace detail

VTX_INLINE VideoFeatures::VideoFeatures(const VideoFeatureOptions& options, FrameSampling frames,
                                        Runtime runtime)
    : frames_(std::move(frames)) {
  if (options.appearance.empty() && options.motion.empty() && options.imported_visual.empty()) {
    throw Error("there are no visual features; name an appearance tower, a motion tower or a feature file");
  }
  for (const bool semantic : {false, true}) {
    for (const Path& path : semantic ? options.imported_semantic : options.imported_visual) {
      const auto opened = std::make_shared<const ImportedFeatures>(path);
      imports_.push_back({std::filesystem::absolute(path).string(), opened->width(), semantic, opened});
    }
  }
  if (!options.appearance.empty()) appearance_ = load_visual_tower(Repository(options.appearance), runtime);
  if (!options.motion.empty()) motion_ = load_visual_tower(Repository(options.motion), runtime);
  if (motion_ && !motion_->reads_whole_clips()) {
    throw Error("{} looks at one frame at a time, so it sees no motion; name a VideoMAE checkpoint",
                options.motion);
  }
}

VTX_INLINE std::vector<const VisualTower*> VideoFeatures::towers() const {
  std::vector present{appearance_.get(), motion_.get()};
  std::erase(present, nullptr);
  return present;
}

VTX_INLINE std::int64_t VideoFeatures::imported_width(bool semantic) const {
  std::int64_t width = 0;
  for (const Import& file : imports_) width += file.semantic == semantic ? file.width : 0;
  return width;
}

VTX_INLINE std::int64_t VideoFeatures::visual_width() const {
  std::int64_t width = imported_width(false);
  for (const VisualTower* tower : towers()) width += tower->output_width;
  return width;
}

VTX_INLINE std::int64_t VideoFeatures::class_count() const { return std::ssize(class_labels()); }

VTX_INLINE std::vector<std::string> VideoFeatures::class_labels() const {
  std::vector<std::string> labels;
  for (const VisualTower* tower : towers()) {
    if (!tower->classifier) continue;
    const std::size_t first = labels.size();
    labels.resize(first + tower->classifier->classes());
    std::ranges::copy(tower->classifier->labels(), labels.begin() + first);
  }
  labels.resize(labels.size() + imported_width(true));
  return labels;
}

VTX_INLINE PooledFeatures VideoFeatures::extract(std::span<const Sample> samples, const TensorCache& cache,
                                                 Problems& problems) const {
  std::vector<Clip> clips;
  std::vector<std::string> ids;
  for (const Sample& sample : samples) {
    clips.push_back(sample.clip);
    ids.push_back(sample.id);
  }

  std::vector<at::Tensor> visual, classes{at::empty({std::ssize(samples), 0})};
  for (const VisualTower* tower : towers()) {
    const PooledFeatures pooled = detail::pool_clips(*tower, clips, {frames_, cache}, problems);
    visual.push_back(pooled.visual);
    classes.push_back(pooled.classes);
  }
  for (const Import& file : imports_) {
    const auto opened = file.opened ? file.opened : std::make_shared<const ImportedFeatures>(file.path);
    if (opened->width() != file.width) {
      throw Error("{} holds features that are {} wide, but they were {} wide when the model was trained",
                  file.path, opened->width(), file.width);
    }
    (file.semantic ? classes : visual).push_back(opened->read(ids, problems));
  }
  return {at::cat(visual, 1), at::cat(classes, 1)};
}

VTX_INLINE PooledFeatures VideoFeatures::extract(std::span<const Clip> clips, const TensorCache& cache,
                                                 Problems& problems) const {
  if (!imports_.empty()) {
    throw Error(
        "this model cannot describe a raw video: it was trained on features imported from {}, which vtx "
        "cannot compute. Evaluate it on a dataset that those features cover, or train one without them",
        imports_.front().path);
  }
  std::vector<Sample> samples;
  samples.reserve(clips.size());
  for (const Clip& clip : clips) samples.push_back({.clip = clip});
  return extract(samples, cache, problems);
}

VTX_INLINE Json VideoFeatures::save_to(const Path& folder) const {
  JsonArray imported;
  for (const Import& file : imports_) {
    imported.push_back(JsonObject{{"path", file.path}, {"width", file.width}, {"semantic", file.semantic}});
  }
  JsonObject description{{"frames", frames_.name}, {"imported", imported}};
  if (appearance_) description["appearance"] = appearance_->save_to(folder, "appearance");
  if (motion_) description["motion"] = motion_->save_to(folder, "motion");
  return description;
}

VTX_INLINE VideoFeatures VideoFeatures::load(const Json& description, const Path& folder, Runtime runtime) {
  const auto tower = [&](const std::string& role) {
    return find_member(description, role) != nullptr
               ? open_saved_tower(description, folder, role, runtime, load_visual_tower)
               : nullptr;
  };
  VideoFeatures features;
  features.frames_ = parse_frame_sampling(member<std::string>(description, "frames"));
  for (const Json& file : member<JsonArray>(description, "imported")) {
    features.imports_.push_back({member<std::string>(file, "path"),
                                 families::read_size(file, "width", 0, max_imported_width),
                                 member<bool>(file, "semantic")});
  }
  features.appearance_ = tower("appearance");
  features.motion_ = tower("motion");
  if (features.visual_width() == 0) throw Error("its description names no visual features");
  return features;
}

}  // namespace vtx
