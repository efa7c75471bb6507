#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <semaphore>
#include <string>

#include <vtx/core/parallel.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/search/searcher.hpp>
#include <vtx/search/web_server.hpp>

namespace vtx {

/// `id`, `path`, `start_s`, `end_s` and the video's `duration_s`.
JsonObject describe_moment(const Moment& moment);

/// The JSON API and the media behind the search page (docs/search.md). A request names a window by its id and
/// never a path, so only indexed videos can be read. Thread-safe.
class SearchSite {
 public:
  /// `searcher` must outlive the site. `captioner` may be null.
  SearchSite(Searcher& searcher, std::shared_ptr<const Captioner> captioner, SearchOptions options = {});

  WebReply answer(const WebRequest& request);

 private:
  using Workers = std::counting_semaphore<>;

  WebReply summary();
  WebReply videos(const WebRequest& request);
  SearchOptions options_of(const WebRequest& request) const;
  WebReply from_video(const WebRequest& request, const Moment& moment);
  std::string caption(const Moment& moment) const;

  /// What `make` gave for this key lately, or else gives now, when one of `workers` is free.
  std::string remembered(const std::string& key, Workers& workers, const std::function<std::string()>& make);
  std::optional<std::string> recall(const std::string& key);

  Searcher& searcher_;
  std::shared_ptr<const Captioner> captioner_;
  SearchOptions options_;
  Workers thumbnail_workers_{thread_count()}, excerpt_workers_{1}, caption_workers_{1};

  std::mutex mutex_;
  std::map<std::string, std::string> answers_;
  std::deque<std::string> keys_by_age_;
  std::size_t answer_bytes_ = 0;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/site.ipp>
#endif
