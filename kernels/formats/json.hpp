// What the readers of JSON share. They throw InputError, whose text continues a sentence.
#pragma once

#include <nlohmann/json.hpp>

#include "kernels/user_error.hpp"

namespace cudachunk {

using nlohmann::json;

[[nodiscard]] inline json parse_json(std::string_view text) try {
  return json::parse(text);
} catch (const json::exception& error) {
  const std::string_view cause = error.what();  // It starts with the exception's number.
  throw InputError{"is not valid JSON:" + std::string{cause.substr(cause.find(']') + 1)} + "."};
}

/// Null if it is absent.
[[nodiscard]] inline const json& field(const json& object, const char* key) {
  static const json absent;
  return object.contains(key) ? object[key] : absent;
}

[[noreturn]] inline void refuse_field(const char* key, const json& value, const std::string& need) {
  throw InputError{std::string{"has "} + key + '=' +
                   (value.is_structured() ? "..." : value.dump()) + ", which is not " + need + "."};
}

}  // namespace cudachunk
