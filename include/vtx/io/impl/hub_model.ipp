#include <algorithm>
#include <charconv>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/io/hub_model.hpp>

namespace vtx::detail {

inline constexpr const char* public_hub = "https://huggingface.co";
inline constexpr int max_hub_redirects = 20;

VTX_INLINE std::string hub_token() {
  std::string token = environment_variable("HF_TOKEN");
  if (token.empty() && exists(hub_home() / "token")) token = read_text(hub_home() / "token");
  return boost::trim_copy(token);
}

template <class Number>
std::optional<Number> leading_number(const std::string& text) {
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

VTX_INLINE bool says_file_is_absent(const HttpResponse& response) {
  const std::string code = response.header("x-error-code");  // mirrors send none
  return response.status == 404 && (code.empty() || code == "EntryNotFound");
}

/// A redirect to the file's storage describes the file in X-Linked headers, and itself in the usual ones.
VTX_INLINE HubBlob described_blob(const HttpResponse& response) {
  std::string etag = response.header(response.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  std::erase_if(etag, [](char letter) { return letter == '"' || letter == 'W' || letter == '/'; });
  const bool linked = response.headers.contains("x-linked-size") || !response.ok();
  const auto size =
      leading_number<std::uint64_t>(response.header(linked ? "x-linked-size" : "content-length"));
  if (!size || (!is_hex_digest(etag, 40) && !is_hex_digest(etag, 64))) {
    throw Error("the answer lacks the file's hash or size; check HF_ENDPOINT and any proxy");
  }
  return {etag, *size};
}

VTX_INLINE HubModel::HubModel(std::string id, std::string revision)
    : id_(std::move(id)),
      revision_(std::move(revision)),
      endpoint_(environment_variable("HF_ENDPOINT")),
      cache_(id_),
      may_use_cache_alone_(cache_.commit_of(revision_).has_value()) {
  if (endpoint_.empty()) endpoint_ = public_hub;
  if (endpoint_.ends_with('/')) endpoint_.pop_back();
  const std::string offline = boost::to_lower_copy(environment_variable("HF_HUB_OFFLINE"));
  if (offline == "1" || offline == "on" || offline == "yes" || offline == "true") {
    unreachable_ = "HF_HUB_OFFLINE forbids requests";
  }
}

VTX_INLINE std::string HubModel::commit() {
  const std::scoped_lock lock(mutex_);
  resolve("config.json");
  return commit_;
}

VTX_INLINE std::optional<Path> HubModel::fetch(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  resolve(file);
  Path path = cache_.snapshot(commit_) / file;
  if (!exists(path)) {
    const auto answer = locate(file);
    if (!answer) {
      if (!unreachable_.empty() && !cache_.is_absent(commit_, file)) {
        note("{}: {} is not in the cache, and counts as absent while offline", id_, file);
      }
      return std::nullopt;
    }
    download(file, *answer);
  }
  // Only now, so that a run which downloads nothing leaves the last commit usable offline.
  cache_.set_commit(revision_, commit_);
  return path;
}

VTX_INLINE void HubModel::throw_if_unreachable(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (!unreachable_.empty() && !cache_.is_absent(commit_, file)) {
    fail(file + " of " + id_, "it is not in the cache, and " + unreachable_);
  }
}

VTX_INLINE void HubModel::resolve(const std::string& wanted_file) {
  if (!commit_.empty()) return;
  if (!is_commit(revision_) || !may_use_cache_alone_) {
    // The hub names the commit even for an absent file. Mirrors do so only for a file that they have.
    auto answer = ask(revision_, "config.json");
    if (answer && !answer->response.headers.contains("x-repo-commit") && wanted_file != "config.json") {
      answer = ask(revision_, wanted_file);
    }
    if (answer) {
      const std::string commit = answer->response.header("x-repo-commit");
      if (is_commit(commit)) {
        commit_ = commit;
        hub_named_commit_ = true;
        return;
      }
      unreachable_ = answer->response.status == 404
                         ? refusal(answer->response)
                         : "the answer names no commit; check HF_ENDPOINT and any proxy";
      if (!cache_.commit_of(revision_)) fail(id_, unreachable_);
    }
  }
  commit_ = cache_.commit_of(revision_).value_or("");
  if (commit_.empty()) fail(id_, "it is neither a folder nor in the cache, and " + unreachable_);
}

VTX_INLINE std::optional<HubModel::Answer> HubModel::locate(const std::string& file) {
  if (cache_.is_absent(commit_, file)) return std::nullopt;
  auto answer = ask(commit_, file);
  if (!answer || !says_file_is_absent(answer->response)) return answer;
  // A mirror's 404 may also mean that it lacks the commit.
  if (hub_named_commit_ || answer->response.headers.contains("x-repo-commit"))
    cache_.set_absent(commit_, file);
  return std::nullopt;
}

/// The hub's description of a file or of its absence; nothing if the cache has to do without.
VTX_INLINE std::optional<HubModel::Answer> HubModel::ask(const std::string& revision,
                                                         const std::string& file) {
  if (!unreachable_.empty()) return std::nullopt;
  Answer answer{std::format("{}/{}/resolve/{}/{}", endpoint_, id_, percent_encode(revision),
                            percent_encode(file, "/"))};
  std::string reason;
  try {
    for (int redirects = 0;; ++redirects) {
      if (redirects > max_hub_redirects) throw Error("the hub redirects without end");
      HttpRequest request = request_for(answer.url);
      request.method = HttpRequest::Method::head;
      if (may_use_cache_alone_) request.retry.retries = 0;
      answer.response = http_send(request);
      if (answer.response.redirect.empty()) break;
      answer.url = answer.response.redirect;
      const std::string origin = url_origin(answer.url);
      if (origin != url_origin(endpoint_) && origin != public_hub) break;
    }
    if (answer.response.status < 400 || says_file_is_absent(answer.response)) {
      may_use_cache_alone_ = false;
      return answer;
    }
    reason = refusal(answer.response);
  } catch (const Error& failure) {
    reason = failure.what();
  }
  if (!may_use_cache_alone_ || answer.response.header("x-error-code") == "RevisionNotFound") {
    fail(commit_.empty() ? id_ : file + " of " + id_, reason);
  }
  note("{}: using the cached copy ({})", id_, reason);
  unreachable_ = reason;
  return std::nullopt;
}

VTX_INLINE void HubModel::download(const std::string& file, const Answer& answer) const {
  try {
    const HubBlob blob = described_blob(answer.response);
    cache_.store(commit_, file, blob, [&](std::uint64_t start, const HttpSink& write) {
      const auto megabytes = [](std::uint64_t bytes) { return static_cast<std::int64_t>(bytes / 1'000'000); };
      Progress progress(std::format("Downloading {} of {}", file, id_),
                        megabytes(blob.size) - megabytes(start), "MB");
      HttpRequest request = request_for(answer.url);
      request.follow_redirects = true;
      std::uint64_t reached = start;
      const auto response = http_download(request, start, [&](std::uint64_t offset, std::string_view bytes) {
        write(offset, bytes);
        const std::uint64_t before = std::exchange(reached, std::max(reached, offset + bytes.size()));
        progress.advance(megabytes(reached) - megabytes(before));
      });
      if (!response.ok()) throw Error("{}", refusal(response));
    });
  } catch (const std::runtime_error& failure) {
    fail(file + " of " + id_, failure.what());
  }
}

VTX_INLINE HttpRequest HubModel::request_for(const std::string& url) const {
  HttpRequest request{.url = url, .headers = {{"Accept-Encoding", "identity"}}};
  request.silence_limit_s =
      leading_number<int>(environment_variable("HF_HUB_DOWNLOAD_TIMEOUT")).value_or(request.silence_limit_s);
  if (const std::string token = hub_token(); !token.empty() && url_origin(url) == url_origin(endpoint_)) {
    request.headers["Authorization"] = "Bearer " + token;
  }
  return request;
}

VTX_INLINE std::string HubModel::refusal(const HttpResponse& response) const {
  const std::string code = response.header("x-error-code");
  const std::string cause = [&]() -> std::string {
    if (code == "GatedRepo") return "it is gated; accept its terms on its hub page";
    if (code == "RevisionNotFound") return std::format("it has no revision '{}'", revision_);
    if (code == "RepoNotFound" || response.status == 401 || response.status == 404) {
      return std::format(
          "there is no folder of that name, and the hub has no such model or keeps it private{}",
          hub_token().empty() ? "" : ", or your token is wrong");
    }
    if (response.status == 403) return "access was refused";
    return response.status == 429 ? "too many requests were made; try later" : "the server failed";
  }();
  return std::format("HTTP {}: {}", response.status, cause);
}

VTX_INLINE void HubModel::fail(std::string_view what, std::string_view reason) const {
  throw Error(
      "cannot download {} from {}: {}\n"
      "Instead you can name a local folder that holds the model, set HF_TOKEN to a token that may read it, "
      "or "
      "choose another tower, such as --visual facebook/dinov2-small or "
      "--text sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
      what, url_origin(endpoint_), reason);
}

}  // namespace vtx::detail
