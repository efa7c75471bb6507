#include <format>

#include <vtx/encoders/imported_tower.hpp>
#include <vtx/experiment/row_towers.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::shared_ptr<VisualTower> open_imported_tower(const RowTower<VisualTower>& replaced,
                                                            const RowContext& context) {
  const auto& files = context.sources.visual_features;
  if (files.size() > 1 || !context.visual.empty())
    throw UsageError("a retrieval model has one visual tower: give either --visual or one --visual-features");
  if (!replaced.pretrained) {
    throw UsageError(
        "--visual-features can replace only a pretrained visual tower; leave out the other rows with --rows");
  }
  return std::make_shared<ImportedTower>(files.front(), context.runtime);
}

// Weights may differ, since they are what is being taken over.
VTX_INLINE bool same_architecture(const Tower& a, const Tower& b) {
  if (a.source && b.source)
    return a.is_pretrained() == b.is_pretrained() && a.source->config() == b.source->config();
  if (a.origin.contains("imported")) return b.origin.contains("imported") && a.output_width == b.output_width;
  return a.origin == b.origin;
}

}  // namespace detail

VTX_INLINE RowTowers RowTowers::open(const RowTower<VisualTower>& visual, const RowTower<TextTower>& text,
                                     const RowContext& context, Problems& problems) {
  RowTowers towers;
  problems.collect([&] {
    towers.visual = context.sources.visual_features.empty() ? visual.open(context)
                                                            : detail::open_imported_tower(visual, context);
  });
  problems.collect([&] { towers.text = text.open(context); });
  return towers;
}

VTX_INLINE RowTowers towers_to_continue(const Retriever& fresh, const Retriever& saved, const Path& folder) {
  const RetrieverParts &ours = fresh.parts(), &theirs = saved.parts();
  Problems problems;
  const auto compare = [&](std::string_view what, bool same, const auto& its, const auto& rows) {
    if (!same) problems.add(std::format("its {} is {}, and the row's is {}", what, its, rows));
  };
  const auto compare_part = [&]<class T>(std::string_view what, const T& its, const T& rows) {
    compare(what, its == rows, its, rows);
  };
  compare("visual tower", detail::same_architecture(*theirs.visual, *ours.visual),
          describe_tower(*theirs.visual), describe_tower(*ours.visual));
  compare("text tower",
          detail::same_architecture(*theirs.text, *ours.text) &&
              theirs.text->tokenizer.identity() == ours.text->tokenizer.identity(),
          describe_tower(*theirs.text), describe_tower(*ours.text));
  compare_part("temporal encoder", theirs.temporal.kind, ours.temporal.kind);
  compare_part("similarity", theirs.similarity.kind, ours.similarity.kind);
  compare_part("projection_width", theirs.projection_width, ours.projection_width);
  compare_part("max_words", theirs.max_words, ours.max_words);
  compare_part("number of frames", theirs.frames.max_frames, ours.frames.max_frames);
  problems.throw_if_any(
      std::format("--init {}", folder.string()),
      "Give the --visual, --text and --set that it was trained with, and its row to --rows.");

  // Imported features belong to the dataset, and a saved copy of a checkpoint has forgotten its partner.
  RowTowers towers{ours.visual->origin.contains("imported") ? ours.visual : theirs.visual, theirs.text};
  towers.visual->space = ours.visual->space;
  towers.text->space = ours.text->space;
  return towers;
}

VTX_INLINE std::string describe_tower(const Tower& tower) {
  if (tower.source) return (tower.is_pretrained() ? "" : "an untrained ") + tower.source->repository().name();
  return member<std::string>(tower.origin, tower.origin.contains("imported") ? "imported" : "kind");
}

}  // namespace vtx
