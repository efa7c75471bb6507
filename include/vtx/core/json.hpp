#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <boost/json.hpp>
#include <boost/pfr.hpp>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>

namespace vtx {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

inline constexpr int max_json_depth = 64;

/// Errors name `source` and the line.
Json parse_json(std::string_view text, std::string_view source, boost::json::storage_ptr storage = {});

/// Indented, with numbers in their shortest exact form. A non-finite number becomes null.
std::string format_json(const Json& value);

/// A plain struct, which converts to and from a JSON object by its fields' names.
template <class T>
concept Record = std::is_class_v<T> && std::is_aggregate_v<T> && !std::ranges::range<T>;

template <class T>
concept RecordList = std::ranges::range<T> && Record<typename T::value_type>;

template <class T>
Json to_json(const T& value) {
  if constexpr (Record<T>) {
    JsonObject object;
    boost::pfr::for_each_field_with_name(
        value, [&](std::string_view name, const auto& field) { object[name] = to_json(field); });
    return object;
  } else if constexpr (RecordList<T>) {
    JsonArray array;
    for (const auto& record : value) array.push_back(to_json(record));
    return array;
  } else {
    return boost::json::value_from(value);
  }
}

/// A record's fields that `json` lacks keep their defaults. `name` says in errors what was being read.
template <class T>
T from_json(const Json& json, std::string_view name) {
  if constexpr (Record<T>) {
    if (!json.is_object()) throw Error("{} must be a JSON object", name);
    T record{};
    boost::pfr::for_each_field_with_name(record, [&]<class Field>(std::string_view key, Field& field) {
      if (const Json* found = json.get_object().if_contains(key)) field = from_json<Field>(*found, key);
    });
    return record;
  } else if constexpr (RecordList<T>) {
    if (!json.is_array()) throw Error("{} must be a JSON array", name);
    T records;
    for (const Json& item : json.get_array())
      records.push_back(from_json<typename T::value_type>(item, name));
    return records;
  } else {
    auto result = boost::json::try_value_to<T>(json);
    if (!result) {
      throw Error("{} cannot be {:.80}: {}", name, boost::json::serialize(json), result.error().message());
    }
    return *std::move(result);
  }
}

/// The member `key` of an object; null if it is absent or null, or `json` is no object.
const Json* find_member(const Json& json, std::string_view key);

template <class T>
T member(const Json& json, std::string_view key) {
  const Json* found = find_member(json, key);
  if (found == nullptr) throw Error("\"{}\" is missing", key);
  return from_json<T>(*found, key);
}

template <class T>
T member_or(const Json& json, std::string_view key, T fallback) {
  const Json* found = find_member(json, key);
  return found == nullptr ? std::move(fallback) : from_json<T>(*found, key);
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/core/impl/json.ipp>
#endif
