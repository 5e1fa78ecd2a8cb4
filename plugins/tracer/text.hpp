// Users' text in the tracer's outputs, where it must stay text.
#pragma once

#include <string>
#include <string_view>

namespace cudachunk::tracer {

/// As a JSON string, with its quotes.
[[nodiscard]] std::string json_string(std::string_view text);
[[nodiscard]] std::string xml_text(std::string_view text);
/// With U+FFFD for control characters and broken UTF-8.
[[nodiscard]] std::string printable(std::string_view text);

/// With a point, whatever the locale.
[[nodiscard]] std::string decimal(double value, int digits);

/// Prints to standard error. A tracer has no bus, and its user should not need GST_DEBUG.
void tell(const std::string& text);

}  // namespace cudachunk::tracer
