#pragma once

#include <string>

namespace cudachunk {

/// All of a regular file.
/// @throws ElementError, whose text starts with `role`, as in "The array 'dark'".
[[nodiscard]] std::string read_file(const std::string& path, const std::string& role);

}  // namespace cudachunk
