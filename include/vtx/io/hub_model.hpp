#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/io/http.hpp>
#include <vtx/io/hub_cache.hpp>

namespace vtx::detail {

/// The hub's side of a Repository: it asks the hub what the cache does not know.
class HubModel {
 public:
  HubModel(std::string id, std::string revision);

  const std::string& id() const { return id_; }
  std::string commit();

  std::optional<Path> fetch(const std::string& file);
  /// Throws if `file` counts as absent only because the hub could not be asked.
  void throw_if_unreachable(const std::string& file);

 private:
  struct Answer {
    std::string url;
    HttpResponse response;
  };

  void resolve(const std::string& wanted_file);
  std::optional<Answer> locate(const std::string& file);
  std::optional<Answer> ask(const std::string& revision, const std::string& file);
  void download(const std::string& file, const Answer& answer) const;
  HttpRequest request_for(const std::string& url) const;
  std::string refusal(const HttpResponse& response) const;
  [[noreturn]] void fail(std::string_view what, std::string_view reason) const;

  std::string id_, revision_, endpoint_;
  HubCache cache_;
  std::mutex mutex_;
  std::string commit_;        ///< Empty until resolved.
  std::string unreachable_;   ///< Why the hub is not asked any more, if it is not.
  bool may_use_cache_alone_;  ///< The revision is cached, and the hub has not answered yet.
  bool hub_named_commit_ = false;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/hub_model.ipp>
#endif
