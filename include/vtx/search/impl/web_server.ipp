#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include <arpa/inet.h>
#include <boost/algorithm/string/predicate.hpp>
#ifdef VTX_WITH_HTTPLIB
#include <httplib.h>
#endif

#include <vtx/core/error.hpp>
#include <vtx/search/web_server.hpp>

namespace vtx {
namespace detail {

VTX_INLINE bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

VTX_INLINE bool is_loopback_host(const std::string& host) {
  return boost::iequals(host, "localhost") || host == "::1" ||
         (host.starts_with("127.") && is_ip_address(host));
}

}  // namespace detail

VTX_INLINE WebReply WebReply::error(int status, std::string_view message) {
  return {.status = status, .body = format_json({{"error", message}})};
}

VTX_INLINE bool WebAddress::is_loopback() const { return detail::is_loopback_host(host); }

VTX_INLINE bool WebAddress::accepts(std::string_view host_header) const {
  // The port plays no part: a tunnel changes it.
  const std::string name(host_header.starts_with('[') ? host_header.substr(1, host_header.find(']') - 1)
                                                      : host_header.substr(0, host_header.find(':')));
  const auto is_name = [&](const std::string& own) { return boost::iequals(name, own); };
  return detail::is_loopback_host(name) || is_name(host) || std::ranges::any_of(names, is_name) ||
         (!is_loopback() && detail::is_ip_address(name));
}

#ifdef VTX_WITH_HTTPLIB

namespace detail {

struct PageFile {
  std::string_view path;
  const char* text;
};

inline constexpr auto page_files = std::to_array<PageFile>({
#include <vtx_page_files.inc>
});

inline constexpr const char* page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

VTX_INLINE WebReply answer_web_request(const httplib::Request& request, const WebAddress& address,
                                       const WebServer::Handler& handler) try {
  if (!address.accepts(request.get_header_value("Host")))
    return WebReply::error(403, "unknown Host; start vtx serve with --allow-host NAME to use this name");
  if (request.method != "GET" && request.method != "HEAD") return WebReply::error(405, "only GET is served");
  if (request.get_header_value_u64("Content-Length") > 0 || request.has_header("Transfer-Encoding"))
    return WebReply::error(413, "a request has no body");

  const std::string path = request.path == "/" ? "/index.html" : request.path;
  if (const auto* file = std::ranges::find(page_files, path, &PageFile::path); file != page_files.end()) {
    const std::string type = path.ends_with(".html")  ? "text/html"
                             : path.ends_with(".css") ? "text/css"
                             : path.ends_with(".js")  ? "text/javascript"
                                                      : "image/svg+xml";
    return {.type = type + "; charset=utf-8", .body = file->text};
  }
  // Another site may link to the page, but not set the server to work.
  if (request.get_header_value("Sec-Fetch-Site").ends_with("-site"))
    return WebReply::error(403, "requests from other sites are refused");
  return handler({path, {request.params.begin(), request.params.end()}});
} catch (const UsageError& error) {
  return WebReply::error(400, error.what());
} catch (const std::exception& error) {
  return WebReply::error(500, error.what());
}

}  // namespace detail

struct WebServer::State {
  WebAddress address;
  httplib::Server server;
  std::jthread listener;
};

VTX_INLINE WebServer::WebServer(const WebAddress& address) : state_(std::make_unique<State>()) {
  constexpr int last_port = 65535;
  if (address.port < 0 || address.port > last_port)
    throw UsageError("--port must be from 0 to {}, not {}", last_port, address.port);
  if (address.host.empty()) throw UsageError("--host is empty");
  httplib::Server& server = state_->server;
  // By default a second server would share the port, and take half of the requests.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true).set_payload_max_length(1024).set_default_headers(
      {{"Content-Security-Policy", detail::page_policy},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "no-referrer"},
       {"X-Content-Type-Options", "nosniff"}});
  state_->address = address;
  if (address.port == 0) state_->address.port = server.bind_to_any_port(address.host);
  if (address.port == 0 ? state_->address.port < 0 : !server.bind_to_port(address.host, address.port)) {
    throw Error("cannot listen on {} port {}; if it is in use, choose another with --port", address.host,
                address.port);
  }
}

VTX_INLINE WebServer::~WebServer() { state_->server.stop(); }

VTX_INLINE void WebServer::start(Handler handler) {
  state_->server.set_pre_routing_handler(
      [this, answer = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
        WebReply reply = detail::answer_web_request(request, state_->address, answer);
        // A status that is left unset becomes 200 or, for a range, 206.
        if (reply.status != 200) response.status = reply.status;
        response.set_header("Cache-Control", reply.is_lasting ? "private, max-age=86400" : "no-store");
        response.set_header("Accept-Ranges", "bytes");
        if (reply.file.empty()) {
          response.set_content(std::move(reply.body), reply.type);
        } else {
          response.set_file_content(reply.file, reply.type);
        }
        return httplib::Server::HandlerResponse::Handled;
      });
  state_->listener = std::jthread([this] { state_->server.listen_after_bind(); });
  state_->server.wait_until_ready();
}

#else

struct WebServer::State {
  WebAddress address;
  std::jthread listener;
};

VTX_INLINE WebServer::WebServer(const WebAddress&) {
  throw_missing_component("HTTPLIB", "The search page (the CMake target vtx::serve)");
}

VTX_INLINE WebServer::~WebServer() = default;

VTX_INLINE void WebServer::start(Handler) {}

#endif

VTX_INLINE void WebServer::wait() { state_->listener.join(); }

VTX_INLINE std::string WebServer::url() const {
  const WebAddress& address = state_->address;
  return std::format("http://{}:{}/", address.host.contains(':') ? "[" + address.host + "]" : address.host,
                     address.port);
}

}  // namespace vtx
