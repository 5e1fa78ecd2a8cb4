// Places in bytes, across a stage that changes their number. Sinks write where a segment in bytes
// tells them to, and files are counted in bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The event for `segment`, in the place of `original`.
[[nodiscard]] EventPtr segment_like(GstEvent* original, const GstSegment& segment);

/// The same for a segment of time that stands for one in bytes. It remembers where that began, so
/// that stages know the number of each item exactly.
[[nodiscard]] EventPtr timed_segment_like(GstEvent* original, const GstSegment& segment,
                                          std::uint64_t bytes);

/// Where a segment in bytes, or one that stands for it, begins; empty for any other event.
[[nodiscard]] std::optional<std::uint64_t> start_in_bytes(GstEvent* event);

/// Such a segment with each of its places in bytes converted. Any other event stays as it is.
[[nodiscard]] EventPtr convert_byte_segment(
    EventPtr event, const std::function<std::uint64_t(std::uint64_t)>& convert);

/// A seek in `format` with both of its places converted. Any other stays as it is.
[[nodiscard]] EventPtr seek_in_bytes(GstEvent* seek, GstFormat format,
                                     const std::function<std::uint64_t(std::uint64_t)>& convert);

/// A seek among samples of `from` bytes, as one among samples of `to`.
[[nodiscard]] EventPtr rescale_seek(GstEvent* seek, std::size_t from, std::size_t to);

}  // namespace cudachunk
