#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include <boost/algorithm/string/case_conv.hpp>
#ifdef VTX_WITH_CURL
#include <curl/curl.h>
#endif

#include <vtx/core/progress.hpp>
#include <vtx/io/files.hpp>
#include <vtx/io/http.hpp>

namespace vtx {
namespace detail {

/// One try at a request.
struct HttpAttempt {
  const HttpSink& sink;
  std::uint64_t offset;
  HttpResponse response = {};
  std::string failure = {};  ///< Why the answer is incomplete, if it is.
  bool failure_may_pass = false;
};

#ifdef VTX_WITH_CURL

class CurlTransfer {
 public:
  CurlTransfer(const HttpRequest& request, HttpAttempt& attempt) : attempt_(attempt) {
    curl_easy_reset(handle_);
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, std::format("vtx/{}", version).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, long{request.silence_limit_s});
    set(CURLOPT_FOLLOWLOCATION, request.follow_redirects ? 1L : 0L);
    set(CURLOPT_BUFFERSIZE, 512L << 10U);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    set(CURLOPT_WRITEFUNCTION, &receive);
    set(CURLOPT_WRITEDATA, this);
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (const auto bundle = environment_variable(name); !bundle.empty())
        set(CURLOPT_CAINFO, bundle.c_str());
    }
    if (request.method == HttpRequest::Method::head) set(CURLOPT_NOBODY, 1L);
    if (request.method == HttpRequest::Method::post) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      set(CURLOPT_POSTFIELDS, request.body.data());
    }
    for (const auto& [name, value] : request.headers) add_header(name, value);
    if (attempt.offset > 0) add_header("Range", std::format("bytes={}-", attempt.offset));
    set(CURLOPT_HTTPHEADER, headers_.get());
  }
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer() { curl_easy_reset(handle_); }

  void perform() {
    const CURLcode code = curl_easy_perform(handle_);
    if (sink_failure_) std::rethrow_exception(sink_failure_);
    if (code != CURLE_OK) {
      constexpr std::array passing{CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING,
                                   CURLE_SEND_ERROR,         CURLE_RECV_ERROR,   CURLE_HTTP2,
                                   CURLE_HTTP2_STREAM};
      attempt_.failure = reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code);
      attempt_.failure_may_pass = std::ranges::find(passing, code) != passing.end();
      return;
    }
    attempt_.response.status = status();
    for (curl_header* header = nullptr; (header = curl_easy_nextheader(handle_, CURLH_HEADER, -1, header));) {
      attempt_.response.headers[boost::to_lower_copy(std::string(header->name))] = header->value;
    }
    const char* redirect = nullptr;
    curl_easy_getinfo(handle_, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) attempt_.response.redirect = redirect;
  }

 private:
  /// A handle keeps its connections open, which saves each later request the TLS handshake.
  static CURL* thread_handle() {
    thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    if (!handle) throw Error("cannot start libcurl");
    return handle.get();
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode code = curl_easy_setopt(handle_, option, value);
    if (code != CURLE_OK) throw Error("cannot set up a request: {}", curl_easy_strerror(code));
  }

  void add_header(const std::string& name, const std::string& value) {
    const std::string line = name + ": " + value;
    if (line.find_first_of("\r\n") != std::string::npos) throw Error("the {} header has a line break", name);
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  int status() const {
    long code = 0;
    curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  void take(std::string_view bytes) {
    HttpResponse& response = attempt_.response;
    if (response.status == 0) {
      response.status = status();
      if (response.status == 200) attempt_.offset = 0;
    }
    if (attempt_.sink && response.ok()) {
      attempt_.sink(attempt_.offset, bytes);
      attempt_.offset += bytes.size();
    } else if (response.body.append(bytes).size() > max_http_body_bytes) {
      throw Error("an answer is over the limit of {} MiB", max_http_body_bytes >> 20U);
    }
  }

  static std::size_t receive(char* bytes, std::size_t, std::size_t size, void* self) {
    auto& transfer = *static_cast<CurlTransfer*>(self);
    try {
      transfer.take({bytes, size});
      return size;
    } catch (...) {  // exceptions must not cross libcurl
      transfer.sink_failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  CURL* handle_ = thread_handle();
  HttpAttempt& attempt_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::exception_ptr sink_failure_;
};

VTX_INLINE void try_http(const HttpRequest& request, HttpAttempt& attempt) {
  CurlTransfer(request, attempt).perform();
}

#else

VTX_INLINE void try_http(const HttpRequest&, HttpAttempt&) { throw_missing_component("CURL", "Downloading"); }

#endif

VTX_INLINE bool http_failure_may_pass(const HttpAttempt& attempt) {
  if (!attempt.failure.empty()) return attempt.failure_may_pass;
  const int status = attempt.response.status;
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

/// From `RateLimit: "api";r=0;t=55` or `Retry-After: 55`.
VTX_INLINE std::optional<double> asked_wait_s(const HttpResponse& response) {
  std::string text = response.header("retry-after");
  const std::string limit = response.header("ratelimit");
  if (const auto at = limit.find("t="); response.status == 429 && at != std::string::npos) {
    text = limit.substr(at + 2);
  }
  unsigned seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec != std::errc()) return std::nullopt;
  return seconds;
}

}  // namespace detail

VTX_INLINE HttpResponse http_send(const HttpRequest& request) { return http_download(request, 0, nullptr); }

VTX_INLINE HttpResponse http_download(const HttpRequest& request, std::uint64_t offset,
                                      const HttpSink& sink) {
  const RetryPolicy& policy = request.retry;
  for (int retries = 0;;) {
    detail::HttpAttempt attempt{sink, offset};
    detail::try_http(request, attempt);
    if (attempt.failure_may_pass && attempt.offset > offset) {  // a download that advances is not failing
      offset = attempt.offset;
      retries = 0;
      continue;
    }
    const double wait_s =
        detail::asked_wait_s(attempt.response)
            .value_or(std::min(std::ldexp(policy.first_wait_s, retries), policy.longest_wait_s));
    const bool answered = attempt.failure.empty();
    const std::string outcome =
        answered ? std::format("{} answered HTTP {}", url_origin(request.url), attempt.response.status)
                 : std::format("no answer from {}: {}", url_origin(request.url), attempt.failure);
    if (!detail::http_failure_may_pass(attempt) || ++retries > policy.retries ||
        wait_s > policy.longest_asked_wait_s) {
      if (answered) return std::move(attempt.response);
      throw ConnectionError("{}", outcome);
    }
    note("{}; trying again in {}", outcome, format_duration(wait_s));
    std::this_thread::sleep_for(std::chrono::duration<double>(wait_s));
  }
}

VTX_INLINE std::string url_origin(std::string_view url) {
  const auto separator = url.find("://");
  const std::size_t start = separator == std::string_view::npos ? 0 : separator + 3;
  std::string_view host = url.substr(start, url.find_first_of("/?#", start) - start);
  host.remove_prefix(host.rfind('@') + 1);
  return boost::to_lower_copy(std::string(url.substr(0, start)).append(host));
}

VTX_INLINE std::string percent_encode(std::string_view text, std::string_view kept) {
  constexpr std::string_view unreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string encoded;
  for (const char byte : text) {
    if (unreserved.contains(byte) || kept.contains(byte)) {
      encoded += byte;
    } else {
      encoded += std::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

}  // namespace vtx
