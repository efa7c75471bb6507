#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

struct WebRequest {
  std::string path;
  std::map<std::string, std::string> parameters = {};
};

struct WebReply {
  int status = 200;
  std::string type = "application/json";
  std::string body = {};
  Path file = {};           ///< Sent in place of `body`.
  bool is_lasting = false;  ///< A browser may keep it.

  /// {"error": message}
  static WebReply error(int status, std::string_view message);
};

struct WebAddress {
  std::string host = "127.0.0.1";
  int port = 8765;  ///< 0 takes any that is free
  /// Further names by which browsers reach the server, such as a proxy's.
  std::vector<std::string> names = {};

  bool is_loopback() const;
  /// Whether a request's Host header names this server. Another site can point its own name at this machine,
  /// and its pages could then read the answers; it cannot do that with an address.
  bool accepts(std::string_view host_header) const;
};

/// Serves the search page's files, and hands other GET requests to a handler, with byte ranges. It refuses
/// bodies, long requests, unknown hosts and requests made by other sites' pages. It is the HTTPLIB component:
/// link vtx::serve.
class WebServer {
 public:
  /// Called from several threads. A UsageError becomes status 400, and any other exception 500.
  using Handler = std::function<WebReply(const WebRequest&)>;

  /// Listens at once, though nothing is answered before `start`.
  explicit WebServer(const WebAddress& address);
  ~WebServer();

  std::string url() const;
  /// Answers on other threads for as long as the server lives.
  void start(Handler handler);
  /// Blocks while it answers.
  void wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/web_server.ipp>
#endif
