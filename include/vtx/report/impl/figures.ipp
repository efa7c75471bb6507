#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

#include <vtx/metrics/metric_style.hpp>
#include <vtx/report/figures.hpp>
#include <vtx/report/html.hpp>
#include <vtx/report/line_chart.hpp>

namespace vtx {
namespace detail {

VTX_INLINE Curve training_loss_curve(const ReportRow& row, const JsonObject& stage, std::size_t style) {
  const auto stored = member_or(stage, "loss_curve", JsonObject());
  Curve curve{row.label, style, member_or<std::vector<double>>(stored, "epoch", {}),
              member_or<std::vector<double>>(stored, "loss", {})};
  if (curve.x.size() != curve.y.size())
    throw Error("{} has {} losses at {} places", row.label, curve.y.size(), curve.x.size());
  return curve;
}

VTX_INLINE Curve validation_curve(const ReportRow& row, const JsonObject& stage, std::size_t style,
                                  const std::string& metric) {
  Curve curve{row.label, style};
  const int chosen = member_or(stage, "chosen_epoch", 0);
  int number = 0;
  for (const Json& epoch : member<JsonArray>(stage, "history")) {
    const auto value = member_or<std::optional<double>>(member<Json>(epoch, "validation"), metric, {});
    ++number;
    if (!value) continue;
    if (number == chosen) curve.marked = curve.x.size();
    curve.x.push_back(number);
    curve.y.push_back(*value * metric_scale(metric));
  }
  return curve;
}

/// A row's stored best answers to one query, each an index below `limit`.
VTX_INLINE std::vector<std::size_t> stored_answers(const ReportRow& row, std::string_view key,
                                                   std::size_t query, std::size_t limit) {
  const JsonArray* lists = row.row->details.at(key).if_array();
  if (lists == nullptr || query >= lists->size())
    throw Error("the {} of {} do not match its test clips", key, row.label);
  auto answers = from_json<std::vector<std::size_t>>((*lists)[query], key);
  if (std::ranges::any_of(answers, [&](std::size_t answer) { return answer >= limit; }))
    throw Error("the {} of {} do not match its test clips", key, row.label);
  return answers;
}

VTX_INLINE std::string answer_heading(const ReportRow& row, std::string_view ranks_key, std::size_t query) {
  const Json* ranks = row.row->details.if_contains(ranks_key);
  const Json* rank = ranks != nullptr && ranks->is_array() ? ranks->get_array().if_contains(query) : nullptr;
  return std::format(
      "<h4>{} {}</h4>", html_text("span", row.label),
      rank == nullptr ? "" : html_text("span", "· the right one ranks " + format_cell(*rank), "faint"));
}

VTX_INLINE std::string marked_answer(std::string_view tag, bool right, std::string_view html) {
  return std::format("<{0} class={1}><b role=img aria-label={1}>{2}</b>{3}</{0}>", tag,
                     right ? "right" : "wrong", right ? "✓" : "✗", html);
}

/// Each clip's place among all captions, and then their number.
VTX_INLINE std::vector<std::size_t> first_caption_places(std::span<const TestClip> clips) {
  std::vector<std::size_t> places{0};
  for (const TestClip& clip : clips) places.push_back(places.back() + clip.captions.size());
  return places;
}

/// A card for each example: its `opening`, which leaves an element open, and in that a block for each row
/// whose details have `key`; then `closing`.
VTX_INLINE std::string example_cards(const AnswerFigures& figures, std::string_view key,
                                     const std::function<std::string(std::size_t)>& opening,
                                     const std::function<std::string(const ReportRow&, std::size_t)>& column,
                                     std::string_view closing = "") {
  auto rows =
      figures.rows | std::views::filter([&](const ReportRow& row) { return row.row->details.contains(key); });
  if (rows.empty()) return "";
  const std::size_t clips = rows.front().run->test_clips.size(), count = std::min(figures.examples, clips);
  std::string html;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t clip = i * clips / count;
    html += "<div class=card>" + opening(clip);
    for (const ReportRow& row : rows) html += "<div>" + column(row, clip) + "</div>\n";
    html += std::format("</div>{}</div>\n", closing);
  }
  return html;
}

}  // namespace detail

VTX_INLINE std::string training_figures(std::span<const ReportRow> rows) {
  struct Charts {
    std::vector<Curve> loss, validation;
  };
  std::map<std::pair<std::string, std::string>, Charts> by_stage_and_metric;
  const auto add = [&](const ReportRow& row, const JsonObject& stage, const char* loss_title) {
    const auto metric = member_or<std::string>(stage, "validation_metric", "");
    if (metric.empty() || member_or(stage, "history", JsonArray()).empty()) return;
    Charts& charts = by_stage_and_metric[{loss_title, metric}];
    const std::size_t style = charts.loss.size();
    charts.loss.push_back(detail::training_loss_curve(row, stage, style));
    charts.validation.push_back(detail::validation_curve(row, stage, style, metric));
  };
  for (const ReportRow& row : rows) {
    add(row, row.row->details, "Training loss");
    add(row, member_or(row.row->details, "self_critical", JsonObject()), "Training loss, self-critical");
  }
  const auto chart = [](const std::string& title, std::span<const Curve> curves) {
    return "<div class=chart>" + html_text("h4", title) + line_chart_svg(title, curves) + "</div>";
  };
  std::string html;
  for (const auto& [key, charts] : by_stage_and_metric) {
    const auto& [loss_title, metric] = key;
    html += "<div class=card><div class=legend>";
    for (const Curve& curve : charts.loss)
      html +=
          std::format("<span>{} {}</span>", curve_sample_svg(curve.style), html_text("span", curve.label));
    html += "</div><div class=columns>" + chart(loss_title, charts.loss) +
            chart("Validation " + metric_heading(metric), charts.validation) + "</div></div>\n";
  }
  return html;
}

VTX_INLINE std::string AnswerFigures::videos_for_text() const {
  const auto& clips = rows.front().run->test_clips;
  const auto places = detail::first_caption_places(clips);
  return detail::example_cards(
      *this, "top_videos",
      [&](std::size_t clip) {
        return std::format("<div class=query>{}{}</div><div class=columns>", thumbnails.html(clips[clip], 1),
                           html_text("h3", "“" + clips[clip].captions.front() + "”"));
      },
      [&](const ReportRow& row, std::size_t clip) {
        std::string html = detail::answer_heading(row, "t2v_ranks", places[clip]) + "<div class=found>";
        for (const std::size_t found : detail::stored_answers(row, "top_videos", clip, clips.size()))
          html += detail::marked_answer("div", found == clip, thumbnails.html(clips[found], 1));
        return html + "</div>";
      });
}

VTX_INLINE std::string AnswerFigures::texts_for_video() const {
  const auto& clips = rows.front().run->test_clips;
  const auto places = detail::first_caption_places(clips);
  return detail::example_cards(
      *this, "top_captions",
      [&](std::size_t clip) {
        return "<div class=columns><div>" + html_text("h4", clips[clip].id) +
               thumbnails.html(clips[clip], 3) + "</div>";
      },
      [&](const ReportRow& row, std::size_t clip) {
        std::string html = detail::answer_heading(row, "v2t_ranks", clip) + "<ol class=answers>";
        for (const std::size_t found : detail::stored_answers(row, "top_captions", clip, places.back())) {
          const std::size_t owner = std::ranges::upper_bound(places, found) - places.begin() - 1;
          html += detail::marked_answer("li", owner == clip,
                                        html_text("span", clips[owner].captions[found - places[owner]]));
        }
        return html + "</ol>";
      });
}

VTX_INLINE std::string AnswerFigures::generated_captions() const {
  const auto& clips = rows.front().run->test_clips;
  return detail::example_cards(
      *this, "captions",
      [&](std::size_t clip) {
        std::string html = "<div class=columns><div>" + html_text("h4", clips[clip].id) +
                           thumbnails.html(clips[clip], 3) +
                           "</div><div><h4>References</h4><ul class=\"answers faint\">";
        for (const std::string& caption : clips[clip].captions | std::views::take(4))
          html += html_text("li", caption);
        return html + "</ul></div><div>";
      },
      [&](const ReportRow& row, std::size_t clip) {
        return html_text("h4", row.label) +
               html_text("p", member<std::string>(row.row->details.at("captions"), clips[clip].id));
      },
      "</div>");
}

}  // namespace vtx
