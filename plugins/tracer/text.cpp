#include "plugins/tracer/text.hpp"

#include <array>
#include <charconv>

#include "plugins/gobject/owned.hpp"

namespace cudachunk::tracer {
namespace {

std::string valid_utf8(std::string_view text) {
  return StringPtr{g_utf8_make_valid(std::string{text}.c_str(), -1)}.get();
}

bool is_control(char c) { return g_ascii_iscntrl(c); }

}  // namespace

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char c : valid_utf8(text)) {
    if (is_control(c) || c == '"' || c == '\\') {
      json += StringPtr{g_strdup_printf("\\u%04x", c)}.get();
    } else {
      json += c;
    }
  }
  return json + '"';
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : valid_utf8(text)) result += is_control(c) ? "\uFFFD" : std::string{c};
  return result;
}

// XML has no way to write control characters, escaped or not.
std::string xml_text(std::string_view text) {
  return StringPtr{g_markup_escape_text(printable(text).c_str(), -1)}.get();
}

std::string decimal(double value, int digits) {
  std::array<char, 48> text{};
  const auto [end, error] =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, digits);
  return error == std::errc{} ? std::string{text.begin(), end} : "0";
}

void tell(const std::string& text) { g_printerr("cudachunk tracer: %s\n", text.c_str()); }

}  // namespace cudachunk::tracer
