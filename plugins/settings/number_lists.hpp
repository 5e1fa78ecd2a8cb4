// Properties that list a few numbers, as 2,4 or as Python prints them. The functions throw
// SettingsError, which names `property` and shows the `example`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudachunk {

/// They are finite, and there is at least one.
[[nodiscard]] std::vector<double> parse_numbers(const std::string& property,
                                                const std::string& text, const char* example);

/// Empty if the property is unset. "()" gives no numbers, and an x parts them too, as in 480x640.
[[nodiscard]] std::optional<std::vector<std::int64_t>> parse_integers(const std::string& property,
                                                                      const std::string& text,
                                                                      const char* example);

}  // namespace cudachunk
