#pragma once

#include <string>

#include "plugins/format/format.hpp"

namespace cudachunk {

/// @throws FormatError, with the inputs' names, unless their samples can be paired.
void check_lines_up(const Format& lead, const Format& other, const std::string& lead_name,
                    const std::string& other_name);

}  // namespace cudachunk
