#include <algorithm>
#include <string>
#include <vector>

#include <ATen/ATen.h>
#include <boost/scope/scope_fail.hpp>

#include <vtx/encoders/export_tower.hpp>
#include <vtx/models/aligned_retriever.hpp>
#include <vtx/models/export.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {
namespace detail {

// Texts and clips that need padding, cutting, resizing and cropping.
struct ExportProbe {
  static constexpr int width = 61, height = 44;
  std::vector<std::string> texts{"A dog!", "Seorang laki-laki sedang bermain gitar.", ""};
  std::vector<Image> frames;
  std::vector<std::int64_t> offsets;

  explicit ExportProbe(int max_frames) : offsets{0, 1, 1 + std::min(max_frames, 3)} {
    for (int repeat = 0; repeat < 8; ++repeat) texts.back() += "2 anak berlari di pantai, lalu berenang. ";
    Random random{0};
    frames.assign(offsets.back(), Image::black(width, height));
    for (Image& frame : frames) std::ranges::generate(frame.pixels, [&] { return random.next(); });
  }

  // uint8 [frames, height, width, 3], after `change`.
  template <class Change>
  at::Tensor pixels(Change change) const {
    std::vector<at::Tensor> all;
    for (const Image& frame : frames) {
      const Image& changed = change(frame);
      all.push_back(at::tensor(changed.pixels, at::kByte).view({changed.height, changed.width, 3}));
    }
    return at::stack(all);
  }

  Ragged features(const VisualTower& tower) const {
    return {tower
                .forward(pixels([&](const Image& frame) {
                           return resize(frame, tower.preprocessing.resize);
                         }).to(tower.runtime.device))
                .cpu(),
            offsets};
  }

  void write(const RetrievalModel& model, const Encoded& clips, const Path& folder) const {
    write_tensors(folder / "check.safetensors",
                  {{{"frames", pixels(std::identity())},
                    {"offsets", at::tensor(offsets)},
                    {"scores", model.scores(model.embed(texts, TensorCache::none()), clips)}},
                   {{"texts", format_json(to_json(texts))}}});
  }
};

template <class AnyTower>
JsonObject export_exact_tower(const AnyTower& tower, const Path& folder) {
  if (tower.runtime.precision == Precision::int8 || tower.runtime.merges_tokens) {
    throw Error(
        "it learned from a tower that runs in int8 or merges tokens, whose features Transformers does not "
        "reproduce; train it again without --fast or --precision int8");
  }
  return export_tower(tower, folder);
}

VTX_INLINE JsonObject export_dual_encoder(const Retriever& model, const Path& folder) {
  const RetrieverParts& parts = model.parts();
  JsonObject description{{"architecture", "dual-encoder"},
                         {"visual", export_exact_tower(*parts.visual, folder / "visual")},
                         {"text", export_exact_tower(*parts.text, folder / "text")},
                         {"frames", parts.frames.name},
                         {"max_frames", parts.frames.max_frames},
                         {"max_words", parts.max_words},
                         {"temporal", parts.temporal.kind},
                         {"similarity", parts.similarity.kind}};
  write_tensors(folder / "head.safetensors", {state_of(model.head())});
  const ExportProbe probe(parts.frames.max_frames);
  probe.write(model, model.embed_clips(probe.features(*parts.visual)), folder);
  return description;
}

VTX_INLINE JsonObject export_aligned(const AlignedRetriever& model, const Path& folder) {
  const FrameSampling& frames = model.visual.frames();
  const ExportProbe probe(frames.max_frames);
  TensorMap head = model.state();
  std::vector<Ragged> features;
  JsonObject visual, text, evidence;
  for (const auto& tower : model.visual.towers()) {
    const std::string role = std::format("visual-{}", visual.size() + 1);
    visual[role] = export_exact_tower(*tower, folder / role);
    features.push_back(probe.features(*tower));
    if (!tower->classifier || tower->classifier->labels().empty()) continue;
    const at::Tensor bias = tower->classifier->logits(at::zeros({1, tower->output_width}))[0];
    head[role + ".classifier.weight"] = tower->classifier->logits(at::eye(tower->output_width)) - bias;
    head[role + ".classifier.bias"] = bias;
  }
  for (const auto& tower : model.text.towers()) {
    const std::string role = std::format("text-{}", text.size() + 1);
    text[role] = export_exact_tower(*tower, folder / role);
  }
  for (const Evidence& each : model.evidence) evidence[each.name] = each.weight;
  write_tensors(folder / "head.safetensors", {head});
  probe.write(model, model.embed_clips(features), folder);
  return {{"architecture", AlignedRetriever::architecture},
          {"visual", visual},
          {"text", text},
          {"frames", frames.name},
          {"max_frames", frames.max_frames},
          {"max_words", FusedText::max_tokens},
          {"temperature", AlignedRetriever::temperature},
          {"evidence", evidence},
          {"beta", model.beta}};
}

VTX_INLINE JsonObject export_architecture(const RetrievalModel& model, const Path& folder) {
  if (const auto* aligned = dynamic_cast<const AlignedRetriever*>(&model))
    return export_aligned(*aligned, folder);
  if (const auto* dual = dynamic_cast<const Retriever*>(&model)) return export_dual_encoder(*dual, folder);
  throw Error("the Python loader does not know its architecture");
}

}  // namespace detail

VTX_INLINE void export_retrieval_model(const RetrievalModel& model, const Path& folder,
                                       std::span<const LoaderFile> loader) {
  namespace fs = std::filesystem;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw Error("{} exists and is not an empty folder; choose another", folder.string());
  const bool created = fs::create_directories(folder);
  const boost::scope::scope_fail undo([&] {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) fs::remove_all(entry, ignored);
    if (created) fs::remove(folder, ignored);
  });

  const at::NoGradGuard no_gradients;
  const JsonObject parts = detail::export_architecture(model, folder);
  for (const auto& [name, text] : loader) write_atomically(folder / "vtx_export" / name, text);
  JsonObject description{
      {"format", "vtx-export"}, {"version", export_format_version}, {"language", model.language}};
  description.insert(parts.begin(), parts.end());
  write_json(folder / "export.json", description);
}

}  // namespace vtx
