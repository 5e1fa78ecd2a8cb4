#pragma once

#include <string>

#include "plugins/tracer/run.hpp"

namespace cudachunk::tracer {

inline constexpr std::uint64_t kChunksDrawn = 12;

/// An SVG timeline of the rows' `drawn` spans, over the time of those on the device.
/// Empty if there are none of those.
[[nodiscard]] std::string picture_of(const Run& run);

}  // namespace cudachunk::tracer
