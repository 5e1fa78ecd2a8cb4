#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudachunk::bench {

/// Runs a command and returns its standard output; nothing if it fails.
[[nodiscard]] std::optional<std::string> output_of(const std::vector<std::string>& command);

/// The path of this program.
[[nodiscard]] std::string own_path();

}  // namespace cudachunk::bench
