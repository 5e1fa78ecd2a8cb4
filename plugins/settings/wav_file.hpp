#pragma once

#include "plugins/settings/coefficients.hpp"

namespace cudachunk {

/// All of a WAV file at full scale 1, with the shape (channels, frames).
/// @throws UserError, whose text starts with `title`.
[[nodiscard]] Coefficients read_wav(const std::string& path, const std::string& title);

}  // namespace cudachunk
