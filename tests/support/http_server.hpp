#pragma once

#include <array>
#include <format>
#include <functional>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/scope/unique_fd.hpp>
#include <netinet/in.h>
#include <sys/socket.h>

#include "support/files.hpp"

namespace vtx::test {

/// A server on a free loopback port that answers one request at a time. The handler runs on the server's
/// thread, where Catch2's assertions must not be used: check `requests()` afterwards instead.
class HttpServer {
 public:
  struct Request {
    std::string method, target;
    std::map<std::string, std::string> headers;  ///< Names are in lower case.
    std::string body;
  };
  struct Reply {
    int status = 200;  ///< 0 hangs up without an answer.
    std::map<std::string, std::string> headers = {};
    std::string body = {};
    std::size_t hang_up_after = std::string::npos;  ///< Bytes of the body.
  };

  explicit HttpServer(std::function<Reply(const Request&)> handler) : handler_(std::move(handler)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 64) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0) {
      throw Error("cannot listen on the loopback interface");
    }
    url_ = std::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::jthread([this] {
      while (const boost::scope::unique_fd client{accept(listener_.get(), nullptr, nullptr)})
        serve(client.get());
    });
  }
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer() { shutdown(listener_.get(), SHUT_RDWR); }

  /// Without a final slash.
  const std::string& url() const { return url_; }

  std::vector<Request> requests() const {
    const std::scoped_lock lock(mutex_);
    return requests_;
  }

 private:
  static Request receive(int client) {
    std::string bytes;
    const auto read_more = [&] {
      std::array<char, 4096> block;
      const ssize_t count = recv(client, block.data(), block.size(), 0);
      if (count > 0) bytes.append(block.data(), count);
      return count > 0;
    };
    Request request;
    while (!bytes.contains("\r\n\r\n")) {
      if (!read_more()) return request;
    }
    const std::size_t body_start = bytes.find("\r\n\r\n") + 4;
    std::istringstream head(bytes.substr(0, body_start - 2));
    std::string name, value;
    std::getline(head >> request.method >> request.target, value);
    while (std::getline(head, name, ':') && std::getline(head, value)) {
      request.headers[boost::to_lower_copy(name)] = boost::trim_copy(value);
    }
    const auto length = request.headers.find("content-length");
    const std::size_t end = body_start + (length == request.headers.end() ? 0 : std::stoul(length->second));
    while (bytes.size() < end && read_more()) {
    }
    request.body = bytes.substr(body_start);
    return request;
  }

  void serve(int client) {
    const Request request = receive(client);
    if (request.method.empty()) return;
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
    const Reply reply = handler_(request);
    if (reply.status == 0) return;
    std::string bytes = std::format("HTTP/1.1 {} Reply\r\nConnection: close\r\nContent-Length: {}\r\n",
                                    reply.status, reply.body.size());
    for (const auto& [name, value] : reply.headers) bytes += std::format("{}: {}\r\n", name, value);
    bytes += "\r\n";
    if (request.method != "HEAD") bytes += reply.body.substr(0, reply.hang_up_after);
    send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  std::function<Reply(const Request&)> handler_;
  ScopedVariable direct_{"no_proxy", "127.0.0.1"};
  boost::scope::unique_fd listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::jthread thread_;
};

}  // namespace vtx::test
