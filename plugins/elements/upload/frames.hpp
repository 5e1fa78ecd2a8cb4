// Cutting the formats that are never gathered: each buffer stands alone.
#pragma once

#include <vector>

#include "plugins/elements/upload/cut.hpp"
#include "plugins/elements/upload/intake.hpp"

namespace cudachunk {

/// Whether the format is a plain run of units, which a Gatherer cuts instead.
[[nodiscard]] bool is_gathered(const Format& format);

/// One cut for a frame or tensor, and as many as `chunk_bytes` demands for non-interleaved audio.
/// Strides and offsets from the buffer's metas give way to the device's layout (see Format).
/// @throws FormatError if the buffer does not hold what the caps say.
[[nodiscard]] std::vector<Cut> cut_frame(const Input& input, const Intake& intake,
                                         std::size_t chunk_bytes);

}  // namespace cudachunk
