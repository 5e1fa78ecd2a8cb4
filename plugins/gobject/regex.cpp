#include "plugins/gobject/regex.hpp"

#include <stdexcept>

namespace cudachunk {
namespace {

// GLib takes no null, even for a length of 0.
const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Regex::Regex(const char* pattern)
    : regex_{g_regex_new(pattern, G_REGEX_RAW, GRegexMatchFlags{}, nullptr)} {
  if (!regex_) throw std::logic_error{std::string{"Not a regular expression: "} + pattern};
}

std::vector<std::string_view> Regex::find(std::string_view bytes) const {
  GMatchInfo* raw = nullptr;
  const bool found = g_regex_match_full(regex_.get(), start_of(bytes), std::ssize(bytes), 0,
                                        GRegexMatchFlags{}, &raw, nullptr) != FALSE;
  const Owned<GMatchInfo, g_match_info_free> match{raw};
  std::vector<std::string_view> groups(found ? g_regex_get_capture_count(regex_.get()) + 1 : 0);
  for (int number = 0; std::string_view & group : groups) {
    int begin = -1;
    int end = -1;
    if (g_match_info_fetch_pos(match.get(), number++, &begin, &end) && begin >= 0)
      group = bytes.substr(begin, end - begin);
  }
  return groups;
}

std::string Regex::replace(std::string_view text, const char* replacement) const {
  const StringPtr result{g_regex_replace(regex_.get(), start_of(text), std::ssize(text), 0,
                                         replacement, GRegexMatchFlags{}, nullptr)};
  if (!result) throw std::runtime_error{"The text is too intricate to read."};
  return result.get();
}

}  // namespace cudachunk
