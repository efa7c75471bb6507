#include <algorithm>
#include <cmath>

#include <vtx/core/json.hpp>
#include <vtx/core/valid_utf8.hpp>

namespace vtx {
namespace detail {

// Boost.JSON has no indentation and writes 14.5 as 1.45E1.
VTX_INLINE void append_json(std::string& out, const Json& value, const std::string& indent) {
  const std::string inner = indent + "  ";
  if (value.is_object() && !value.get_object().empty()) {
    const char* separator = "{\n";
    for (const auto& entry : value.get_object()) {
      out += separator + inner + boost::json::serialize(entry.key()) + ": ";
      append_json(out, entry.value(), inner);
      separator = ",\n";
    }
    out += "\n" + indent + "}";
  } else if (value.is_array() && !value.get_array().empty()) {
    const bool nested = value.get_array().front().is_structured();
    std::string separator = nested ? "[\n" + inner : "[";
    for (const Json& element : value.get_array()) {
      out += separator;
      append_json(out, element, inner);
      separator = nested ? ",\n" + inner : ", ";
    }
    out += nested ? "\n" + indent + "]" : "]";
  } else if (value.is_double()) {
    out += std::isfinite(value.get_double()) ? std::format("{}", value.get_double()) : "null";
  } else {
    out += boost::json::serialize(value);
  }
}

}  // namespace detail

VTX_INLINE Json parse_json(std::string_view text, std::string_view source, boost::json::storage_ptr storage) {
  boost::json::parse_options options;
  options.max_depth = max_json_depth;
  options.numbers = boost::json::number_precision::precise;
  options.allow_infinity_and_nan = true;  // Python writes them
  boost::json::parser parser({}, options);
  parser.reset(std::move(storage));
  boost::system::error_code failure;
  const auto consumed = text.substr(0, parser.write(text, failure));
  if (failure) {
    throw Error("{}:{}: not valid JSON: {}", source, std::ranges::count(consumed, '\n') + 1,
                failure.message());
  }
  return parser.release();
}

VTX_INLINE std::string format_json(const Json& value) {
  std::string out;
  detail::append_json(out, value, "");
  return as_valid_utf8(out);  // otherwise it could not be read back
}

VTX_INLINE const Json* find_member(const Json& json, std::string_view key) {
  const Json* found = json.is_object() ? json.get_object().if_contains(key) : nullptr;
  return found != nullptr && found->is_null() ? nullptr : found;
}

}  // namespace vtx
