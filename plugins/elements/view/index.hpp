#pragma once

#include <string>

#include "kernels/operations/view/selection.hpp"

namespace cudachunk {

/// Reads what Python has between the brackets of an array, as "::10, 100:200, ..., None, 3".
/// @throws SettingsError
[[nodiscard]] std::vector<kernels::Subscript> parse_index(const std::string& text);

}  // namespace cudachunk
