// Places in bytes, across a stage that changes their number. Sinks write where a segment in bytes
// tells them to, and files are counted in bytes.
#pragma once

#include <cstdint>
#include <functional>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The event for `segment`, in the place of `original`.
[[nodiscard]] EventPtr segment_like(GstEvent* original, const GstSegment& segment);

/// A segment in bytes with each of its places converted. Any other event stays as it is.
[[nodiscard]] EventPtr convert_byte_segment(
    EventPtr event, const std::function<std::uint64_t(std::uint64_t)>& convert);

/// A seek in `format` with both of its places converted. Any other stays as it is.
[[nodiscard]] EventPtr seek_in_bytes(GstEvent* seek, GstFormat format,
                                     const std::function<std::uint64_t(std::uint64_t)>& convert);

/// A seek among samples of `from` bytes, as one among samples of `to`.
[[nodiscard]] EventPtr rescale_seek(GstEvent* seek, std::size_t from, std::size_t to);

}  // namespace cudachunk
