#pragma once

#include <algorithm>
#include <string_view>

namespace cudachunk {

/// The text without the characters of `junk` at either end.
[[nodiscard]] inline std::string_view trim(std::string_view text, std::string_view junk) {
  text.remove_prefix(std::min(text.find_first_not_of(junk), text.size()));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

}  // namespace cudachunk
