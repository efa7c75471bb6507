#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>
#include <thread>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/analysis/google_translator.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {
namespace detail {

// The service's limits, and the length of a request that it recommends.
inline constexpr std::size_t google_max_texts = 128, google_max_request_bytes = 100'000;
inline constexpr std::size_t google_advised_characters = 5000;

VTX_INLINE std::string google_key_for(const std::string& endpoint) {
  const std::string origin = url_origin(endpoint);
  if (!origin.starts_with("https://") && !origin.starts_with("http://127.0.0.1:")) {
    throw Error("the key is sent only over https or to 127.0.0.1, not to {}", origin);
  }
  std::string key(trim_blanks(environment_variable(google_key_variable)));
  if (key.empty()) throw Error("set {} to an API key for Cloud Translation", google_key_variable);
  return key;
}

VTX_INLINE std::string google_failure_reason(const HttpResponse& response, const std::string& key) {
  boost::system::error_code ignored;
  const Json answer = boost::json::parse(response.body, ignored);
  const Json* message = answer.find_pointer("/error/message", ignored);
  if (message == nullptr || !message->is_string()) return "no reason given";
  return boost::replace_all_copy(std::string(message->get_string()), key, "<key>");
}

}  // namespace detail

VTX_INLINE std::string GoogleTranslator::identity() const {
  return std::format("google {} {} {}", source_language, target_language, endpoint);
}

VTX_INLINE std::size_t GoogleTranslator::batch_size(std::span<const std::string> texts) const {
  std::size_t count = 1, bytes = texts.front().size();  // never fewer than the characters
  while (count < std::min(texts.size(), detail::google_max_texts) &&
         bytes + texts[count].size() <= detail::google_advised_characters) {
    bytes += texts[count++].size();
  }
  return count;
}

VTX_INLINE std::vector<std::string> GoogleTranslator::translate(std::span<const std::string> texts) const {
  // The default format is HTML, which would read `<b>` as a tag and answer with entities such as `&#39;`.
  JsonObject query{
      {"q", JsonArray(texts.begin(), texts.end())}, {"target", target_language}, {"format", "text"}};
  if (!source_language.empty()) query["source"] = source_language;
  const std::string key = detail::google_key_for(endpoint);
  const HttpRequest request{
      .url = endpoint,
      .method = HttpRequest::Method::post,
      .headers = {{"Content-Type", "application/json; charset=utf-8"}, {"X-Goog-Api-Key", key}},
      .body = boost::json::serialize(query),
      .retry = retry};
  if (request.body.size() > detail::google_max_request_bytes) {
    throw Error("the caption \"{:.60}\" is over Cloud Translation's limit of {} bytes", texts.front(),
                detail::google_max_request_bytes);
  }

  HttpResponse response = http_send(request);
  // A spent quota is a 403, like a wrong key. Only the quota per minute is worth waiting for.
  for (int attempt = 0; attempt < retry.retries && response.status == 403 &&
                        detail::google_failure_reason(response, key).contains("Rate Limit Exceeded");
       ++attempt) {
    const double wait_s = std::min(std::ldexp(retry.first_wait_s, attempt), retry.longest_wait_s);
    note("Cloud Translation's rate limit is reached; waiting {}", format_duration(wait_s));
    std::this_thread::sleep_for(std::chrono::duration<double>(wait_s));
    response = http_send(request);
  }
  if (!response.ok()) {
    throw Error("Cloud Translation answered {}: {:.300}. Earlier batches are kept", response.status,
                detail::google_failure_reason(response, key));
  }

  std::vector<std::string> translations;
  try {
    const Json answer = parse_json(response.body, "its body");
    for (const Json& entry : member<JsonArray>(member<JsonObject>(answer, "data"), "translations")) {
      translations.push_back(member<std::string>(entry, "translatedText"));
    }
  } catch (const Error&) {
    throw Error("{} did not answer with data.translations[].translatedText", url_origin(endpoint));
  }
  return translations;
}

}  // namespace vtx
