#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include <boost/pfr.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/core/random.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/media/video_writer.hpp>
#include <vtx/report/corpus_report.hpp>
#include <vtx/report/filmstrip.hpp>
#include <vtx/report/html.hpp>
#include <vtx/report/svg.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::vector<LabelledValue> frequent_corpus_words(const CountedCorpus& corpus, std::size_t limit,
                                                            const std::set<std::string>& stop_words) {
  std::vector<LabelledValue> words;
  for (const auto& [word, count] : corpus.statistics.word_counts) {
    if (words.size() == limit) break;
    if (!stop_words.contains(word)) words.push_back({word, static_cast<double>(count)});
  }
  return words;
}

VTX_INLINE std::vector<LabelledValue> caption_length_bars(const CorpusStatistics& statistics) {
  constexpr std::size_t last_bar = 30;
  std::vector<LabelledValue> bars;
  for (std::size_t length = 0; const std::size_t count : statistics.captions_by_length) {
    if (length <= last_bar) bars.push_back({std::format("{}{}", length, length == last_bar ? "+" : "")});
    bars.back().value += static_cast<double>(count);
    ++length;
  }
  bars.erase(bars.begin(), std::ranges::find_if(bars, &LabelledValue::value));
  return bars;
}

/// Four frames in a row, as a PNG.
VTX_INLINE void write_filmstrip(const Path& path, const Clip& clip) {
  Image strip = filmstrip(clip, 4, 200);
  write_video(path, 1, [&](int) { return strip; }, {.encoder = "apng", .pixel_format = "rgb24"});
}

VTX_INLINE std::map<std::string, Path> videos_by_clip_id(const Path& folder) {
  std::map<std::string, Path> videos;
  for (const Path& path : find_videos(folder)) {
    videos[clip_id(path.lexically_relative(folder).string())] = path;
    videos.emplace(clip_id(path.filename().string()), path);
  }
  return videos;
}

/// Clips that every corpus describes and, if videos are given, that have one.
VTX_INLINE std::string sample_clips_html(const Path& folder, std::span<const CountedCorpus> corpora,
                                         const CorpusReportOptions& options) {
  constexpr std::size_t captions_shown = 5;
  std::vector<std::map<std::string, std::vector<const Caption*>>> groups(corpora.size());
  for (std::size_t at = 0; at < corpora.size(); ++at) {
    for (const Caption& caption : corpora[at].captions) groups[at][caption.id].push_back(&caption);
  }
  const bool with_frames = !options.videos.empty();
  const auto videos = with_frames ? videos_by_clip_id(options.videos) : std::map<std::string, Path>{};
  std::vector<std::string> ids;
  for (const std::string& id : std::views::keys(groups.front())) {
    const bool shared = std::ranges::all_of(groups, [&](const auto& group) { return group.contains(id); });
    if (shared && (!with_frames || videos.contains(id))) ids.push_back(id);
  }
  if (ids.empty())
    note("No sample clips: no id is in every caption file{}", with_frames ? " and among the videos" : "");
  Random{options.seed}.shuffle(ids);
  ids.resize(std::min(ids.size(), options.sample_clips));

  std::string html;
  for (int number = 1; const std::string& id : ids) {
    html += std::format("<h2>Clip {}</h2>\n", escape_markup(id));
    const Caption& first = *groups.front().at(id).front();
    if (with_frames) {
      const std::string name = std::format("clip-{}.apng", number++);
      write_filmstrip(folder / name, {videos.at(id), first.start_s.value_or(0), first.end_s});
      html += std::format("<img src=\"{}\" alt=\"Four frames of the clip\">\n", name);
    }
    Table table;
    for (std::size_t at = 0; at < corpora.size(); ++at) {
      table.columns.push_back(corpora[at].name);
      for (std::size_t row = 0; const Caption* caption : groups[at].at(id)) {
        if (row == captions_shown || caption->start_s != first.start_s) continue;
        if (row == table.rows.size()) table.rows.emplace_back(corpora.size());
        table.rows[row++][at] = caption->text;
      }
    }
    html += html_table(table);
  }
  return html;
}

}  // namespace detail

VTX_INLINE Table corpus_summary_table(std::span<const CountedCorpus> corpora) {
  Table table{.title = "Corpus statistics", .columns = {"Measure"}};
  for (std::string_view field : boost::pfr::names_as_array<CorpusSummary>()) {
    std::string label(field);
    std::ranges::replace(label, '_', ' ');
    auto& row = table.rows.emplace_back(1, label);
    std::vector<double> values;
    for (const CountedCorpus& corpus : corpora) {
      const Json value = to_json(corpus.statistics.summary).at(field);
      values.push_back(value.to_number<double>());
      row.push_back(std::format("{:.{}f}", values.back(), value.is_double() ? 2 : 0));
    }
    if (values.size() == 2 && values[0] > 0)
      row.push_back(std::format("{:+.1f}%", percent_change(values[0], values[1])));
  }
  for (const CountedCorpus& corpus : corpora) table.columns.push_back(corpus.name);
  if (corpora.size() == 2) table.columns.emplace_back("Difference");
  return table;
}

VTX_INLINE Table frequent_words_table(std::span<const CountedCorpus> corpora,
                                      const CorpusReportOptions& options) {
  Table table{.title = "Frequent words", .columns = {"Rank"}};
  for (const CountedCorpus& corpus : corpora) {
    std::size_t rank = 0;
    for (const auto& [word, count] :
         detail::frequent_corpus_words(corpus, options.top_words, options.stop_words)) {
      if (rank == table.rows.size()) table.rows.push_back({std::to_string(rank + 1)});
      auto& row = table.rows[rank++];
      row.resize(table.columns.size());
      row.insert(row.end(), {word, std::format("{:.0f}", count)});
    }
    table.columns.insert(table.columns.end(), {corpus.name, "Count"});
  }
  return table;
}

VTX_INLINE JsonObject corpus_json(const CountedCorpus& corpus, const CorpusReportOptions& options) {
  JsonObject json = to_json(corpus.statistics.summary).as_object();
  json["captions_by_length"] = to_json(corpus.statistics.captions_by_length);
  JsonObject& frequent = json["frequent_words"].emplace_object();
  for (const auto& [word, count] :
       detail::frequent_corpus_words(corpus, options.top_words, options.stop_words)) {
    frequent[word] = static_cast<std::size_t>(count);
  }
  return json;
}

VTX_INLINE void write_corpus_report(const Path& folder, std::span<const CountedCorpus> corpora,
                                    const CorpusReportOptions& options) {
  constexpr std::size_t cloud_words = 150;
  Table summary = corpus_summary_table(corpora);
  const std::string heading = std::exchange(summary.title, "");
  std::string html = html_table(summary) + "<div class=columns>\n";
  for (int number = 1; const CountedCorpus& corpus : corpora) {
    const auto add = [&](std::string_view kind, std::string_view title, auto draw,
                         const std::vector<LabelledValue>& values) {
      const std::string name = std::format("{}-{}.svg", kind, number);
      write_atomically(folder / name, draw(std::format("{}: {}", title, corpus.name), values),
                       Durability::cached);
      html += std::format("<img src=\"{}\" alt=\"{}\">\n", name, title);
    };
    html += "<div>\n";
    add("cloud", "Word cloud", word_cloud_svg,
        detail::frequent_corpus_words(corpus, cloud_words, options.stop_words));
    add("words", "Frequent words", bar_chart_svg,
        detail::frequent_corpus_words(corpus, options.top_words, options.stop_words));
    add("lengths", "Captions by length", bar_chart_svg, detail::caption_length_bars(corpus.statistics));
    html += "</div>\n";
    ++number;
  }
  write_atomically(
      folder / "index.html",
      html_page(heading, html + "</div>\n" + detail::sample_clips_html(folder, corpora, options)),
      Durability::cached);
}

}  // namespace vtx
