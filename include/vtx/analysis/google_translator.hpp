#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <vtx/analysis/translation.hpp>
#include <vtx/core/config.hpp>
#include <vtx/io/http.hpp>

namespace vtx {

inline constexpr const char* google_key_variable = "GOOGLE_TRANSLATE_API_KEY";

/// Google Cloud Translation, Basic edition (v2). The key is read from `google_key_variable` for each request
/// and travels in a header.
struct GoogleTranslator {
  std::string source_language;  ///< Empty: the service detects it, caption by caption.
  std::string target_language;
  std::string endpoint = "https://translation.googleapis.com/language/translate/v2";
  /// The waits add up to more than the minute for which a rate limit lasts.
  RetryPolicy retry = {.retries = 7, .longest_wait_s = 32};

  std::string identity() const;
  std::size_t batch_size(std::span<const std::string> texts) const;
  std::vector<std::string> translate(std::span<const std::string> texts) const;
};

static_assert(Translator<GoogleTranslator>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/google_translator.ipp>
#endif
