#pragma once

#include <complex>
#include <optional>
#include <string_view>
#include <vector>

namespace cudachunk {

/// Finite numbers parted by commas, semicolons or blanks, perhaps in brackets, as Python and NumPy
/// print them. Complex ones are written 1+2j. Empty if the text is anything else.
[[nodiscard]] std::optional<std::vector<std::complex<double>>> parse_numbers(std::string_view text);

}  // namespace cudachunk
