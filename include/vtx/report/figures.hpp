#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/report/stored_run.hpp>
#include <vtx/report/thumbnails.hpp>

// A report's figures, as HTML. Each is empty if no row has what it shows.
namespace vtx {

/// Loss and validation curves, in a pair of charts for each metric that rows were chosen by.
std::string training_figures(std::span<const ReportRow> rows);

/// The rows' answers side by side, for test clips at even steps through the split: none is picked for
/// looking good. All rows have the same test clips.
struct AnswerFigures {
  std::span<const ReportRow> rows;
  std::size_t examples;
  Thumbnails& thumbnails;

  std::string videos_for_text() const;
  std::string texts_for_video() const;
  std::string generated_captions() const;
};

inline constexpr std::string_view figure_style = R"css(
.bylines { margin-bottom: 12px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 20px; font-size: 13px; margin-bottom: 12px }
.chart svg { display: block; color: var(--faint) }
.clip { background: var(--page) center / cover; color: var(--faint); border-radius: 5px; overflow: hidden; min-height: 0;
  display: grid; place-items: center; padding: 4px; aspect-ratio: var(--frames);
  font-size: 11px; line-height: 1.2; overflow-wrap: anywhere }
.strip { mask: linear-gradient(to left, transparent 3px, #000 0) 0 / calc((100% + 3px) / var(--frames)) }
.query { display: flex; gap: 12px; align-items: center; margin-bottom: 14px }
.query .clip { flex: 0 0 64px }
.query h3 { min-width: 0; margin: 0 }
.found { display: grid; grid-template-columns: repeat(5, minmax(0, 1fr)); gap: 6px; max-width: 720px }
.found > div { position: relative }
.found .right .clip { outline: 3px solid var(--right) }
.found b { position: absolute; top: 3px; left: 3px; width: 18px; line-height: 18px; border-radius: 50%; font-size: 11px;
  text-align: center; background: var(--card) }
.right b { color: var(--right) }
.wrong b { color: var(--wrong) }
.answers { margin: 0; padding: 0; list-style: none; font-size: 14px }
.answers li { display: flex; gap: 8px; padding: 3px 0; line-height: 1.35; overflow-wrap: anywhere }
.answers b { flex: 0 0 1em }
.answers .wrong { color: var(--faint) }
)css";

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/figures.ipp>
#endif
