#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/scope/scope_exit.hpp>

#include <vtx/core/valid_utf8.hpp>
#include <vtx/media/jpeg.hpp>
#include <vtx/media/preview.hpp>
#include <vtx/search/site.hpp>

namespace vtx {
namespace detail {

inline constexpr std::int64_t max_site_hits = 500, default_site_hits = 24;
inline constexpr std::size_t max_remembered_bytes = std::size_t{128} << 20U;
inline constexpr int thumbnail_side = 480, thumbnail_quality = 80, excerpt_side = 640;
inline constexpr double excerpt_s = 15;

template <class Number>
Number web_number(const WebRequest& request, const std::string& name, Number fallback, Number least,
                  Number most = std::numeric_limits<Number>::max()) {
  const auto given = request.parameters.find(name);
  if (given == request.parameters.end()) return fallback;
  const std::string& text = given->second;
  Number value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure == std::errc() && end == text.data() + text.size() && value >= least && value <= most)
    return value;
  throw UsageError("{} must be a number from {} to {}", name, least, most);
}

/// Empty for a container that browsers do not play.
VTX_INLINE std::string browser_video_type(const Path& video) {
  const std::string extension = boost::to_lower_copy(video.extension().string());
  if (extension == ".webm") return "video/webm";
  return extension == ".mp4" || extension == ".m4v" || extension == ".mov" ? "video/mp4" : "";
}

VTX_INLINE JsonObject describe_for_page(const Moment& moment) {
  JsonObject json = describe_moment(moment);
  // A browser keeps media by address, and another index gives the same id to another window.
  const auto address = [&](std::string_view kind) {
    return std::format("media/{}?id={}&v={:.12}-{}", kind, moment.id, moment.video.content, moment.end_s);
  };
  json["thumbnail"] = address("thumbnail");
  json["excerpt"] = address("excerpt");
  json["video"] = browser_video_type(moment.video.path).empty() ? Json() : Json(address("video"));
  return json;
}

VTX_INLINE WebReply hits_reply(const std::vector<Hit>& hits) {
  JsonArray list;
  for (const Hit& hit : hits)
    list.emplace_back(describe_for_page(hit.moment)).get_object()["score"] = hit.score;
  return {.body = format_json(list)};
}

/// What now lies at its path may be any other file.
VTX_INLINE bool is_as_indexed(const IndexedVideo& video) try {
  const FileStamp stamp = stamp_of(video.path);
  return stamp.bytes == video.stamp.bytes && stamp.modified_ns == video.stamp.modified_ns;
} catch (const Error&) {
  return false;
}

}  // namespace detail

VTX_INLINE JsonObject describe_moment(const Moment& moment) {
  const auto to_ms = [](double seconds) { return std::round(seconds * 1000) / 1000; };
  return {{"id", moment.id},
          {"path", moment.video.path.native()},
          {"start_s", to_ms(moment.start_s)},
          {"end_s", to_ms(moment.end_s)},
          {"duration_s", to_ms(moment.video.duration_s)}};
}

VTX_INLINE SearchSite::SearchSite(Searcher& searcher, std::shared_ptr<const Captioner> captioner,
                                  SearchOptions options)
    : searcher_(searcher), captioner_(std::move(captioner)), options_(options) {}

VTX_INLINE WebReply SearchSite::answer(const WebRequest& request) {
  if (request.path == "/api/index") return summary();
  if (request.path == "/api/videos") return videos(request);
  if (request.path == "/api/search") {
    const std::string query = request.parameters.contains("q") ? request.parameters.at("q") : "";
    return detail::hits_reply(searcher_.find(as_valid_utf8(query), options_of(request)));
  }
  const auto id = detail::web_number<std::int64_t>(request, "id", 0, 0);
  const auto moment = searcher_.with_index([&](const IndexFile& index) { return index.moment(id); });
  if (!moment) return WebReply::error(404, "there is no such page, or no window with that id");
  if (request.path == "/api/similar")
    return detail::hits_reply(searcher_.find_like(*moment, options_of(request)));
  return from_video(request, *moment);
}

VTX_INLINE WebReply SearchSite::summary() {
  return searcher_.with_index([&](const IndexFile& index) {
    Json json = to_json(index.totals());
    json.get_object()["model"] = index.settings().model.name;
    json.get_object()["captions"] = captioner_ != nullptr;
    return WebReply{.body = format_json(json)};
  });
}

VTX_INLINE WebReply SearchSite::videos(const WebRequest& request) {
  const auto skipped = detail::web_number<std::int64_t>(request, "skip", 0, 0), top = options_of(request).top;
  JsonArray list;
  for (const Moment& moment :
       searcher_.with_index([&](const IndexFile& index) { return index.openings(skipped, top); }))
    list.emplace_back(detail::describe_for_page(moment));
  return {.body = format_json(list)};
}

VTX_INLINE SearchOptions SearchSite::options_of(const WebRequest& request) const {
  using detail::max_site_hits;
  return {
      .top = detail::web_number<std::int64_t>(request, "top", detail::default_site_hits, 1, max_site_hits),
      .candidates = options_.candidates,
      .per_video =
          detail::web_number<std::int64_t>(request, "per_video", options_.per_video, 0, max_site_hits)};
}

VTX_INLINE WebReply SearchSite::from_video(const WebRequest& request, const Moment& moment) {
  const Path& file = moment.video.path;
  if (!detail::is_as_indexed(moment.video))
    return WebReply::error(410, "This video is missing or has changed. Run vtx index again.");
  const std::string key = std::format("{} {}", request.path, moment.id);

  if (request.path == "/media/thumbnail") {
    // Not the first frame, which is often black or a title.
    const double length_s = moment.end_s - moment.start_s;
    const auto make = [&] {
      return encode_jpeg(read_still(file, moment.start_s + std::min(length_s / 2, 1.5),
                                    moment.start_s + length_s / 2, detail::thumbnail_side),
                         detail::thumbnail_quality);
    };
    return {.type = "image/jpeg", .body = remembered(key, thumbnail_workers_, make), .is_lasting = true};
  }
  if (request.path == "/media/excerpt") {
    const double start_s =
        detail::web_number(request, "start_s", moment.start_s, 0.0, moment.video.duration_s);
    const auto make = [&] {
      return transcode_excerpt(file, start_s, detail::excerpt_s, detail::excerpt_side);
    };
    return {.type = "video/mp4",
            .body = remembered(std::format("{} {}", key, start_s), excerpt_workers_, make),
            .is_lasting = true};
  }
  if (const std::string type = detail::browser_video_type(file);
      request.path == "/media/video" && !type.empty())
    return {.type = type, .file = file};
  if (request.path == "/api/caption" && captioner_) {
    const std::string text = remembered(key, caption_workers_, [&] { return caption(moment); });
    return {.body = format_json({{"caption", text}})};
  }
  return WebReply::error(404, "there is no such page");
}

VTX_INLINE std::string SearchSite::caption(const Moment& moment) const {
  Clip clip{moment.video.path, moment.start_s};
  if (moment.end_s < moment.video.duration_s) clip.end_s = moment.end_s;
  Problems problems;
  const ClipStreams inputs = captioner_->read(std::vector{clip}, TensorCache(), problems);
  if (!problems.empty()) throw Error("{}", problems.list().front());
  return captioner_->caption(inputs).front();
}

VTX_INLINE std::optional<std::string> SearchSite::recall(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = answers_.find(key);
  return found == answers_.end() ? std::nullopt : std::optional(found->second);
}

VTX_INLINE std::string SearchSite::remembered(const std::string& key, Workers& workers,
                                              const std::function<std::string()>& make) {
  if (auto known = recall(key)) return *std::move(known);
  workers.acquire();
  const boost::scope::scope_exit release([&] { workers.release(); });
  if (auto made_meanwhile = recall(key)) return *std::move(made_meanwhile);
  std::string made = make();

  const std::scoped_lock lock(mutex_);
  if (answers_.emplace(key, made).second) {
    keys_by_age_.push_back(key);
    answer_bytes_ += made.size();
  }
  for (; answer_bytes_ > detail::max_remembered_bytes; keys_by_age_.pop_front())
    answer_bytes_ -= answers_.extract(keys_by_age_.front()).mapped().size();
  return made;
}

}  // namespace vtx
