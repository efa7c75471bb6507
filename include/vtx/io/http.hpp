#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>

/// HTTP and HTTPS through libcurl, the CURL component. It honours the proxy variables, CURL_CA_BUNDLE and
/// SSL_CERT_FILE. Messages name a server by its origin alone, because paths, queries and headers hold keys.
namespace vtx {

/// Statuses 408, 429, 500 and 502 to 504, timeouts and dropped connections are tried again, after the wait
/// that the server asks for, or else one that doubles each time.
struct RetryPolicy {
  int retries = 5;
  double first_wait_s = 1, longest_wait_s = 8;
  double longest_asked_wait_s = 600;  ///< An answer that asks for more is final.
};

struct HttpRequest {
  enum class Method { get, head, post };

  std::string url;
  Method method = Method::get;
  std::map<std::string, std::string> headers = {};
  std::string body = {};
  /// `Authorization` never follows a redirect to another origin; other headers do.
  bool follow_redirects = false;
  int silence_limit_s = 60;
  RetryPolicy retry = {};
};

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string> headers = {};  ///< Names are in lower case.
  std::string body = {};                            ///< At most `max_http_body_bytes`.
  std::string redirect = {};                        ///< The absolute URL of a redirect that was not followed.

  bool ok() const { return status >= 200 && status < 300; }
  /// Empty if absent. `name` is in lower case.
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

inline constexpr std::size_t max_http_body_bytes = std::size_t{64} << 20U;

/// No complete answer arrived.
class ConnectionError : public Error {
 public:
  using Error::Error;
};

/// Returns the last answer, whatever its status.
HttpResponse http_send(const HttpRequest& request);

/// Receives part of a body and its place in the whole. A server that cannot resume starts again from 0.
using HttpSink = std::function<void(std::uint64_t offset, std::string_view bytes)>;

/// Like http_send, but a successful body goes to `sink`, from `offset` on, and resumes where it was dropped.
HttpResponse http_download(const HttpRequest& request, std::uint64_t offset, const HttpSink& sink);

/// "https://host" or "https://host:port", in lower case.
std::string url_origin(std::string_view url);

/// Escapes all but letters, digits, `-._~` and the characters in `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/http.ipp>
#endif
