#pragma once

#include "plugins/format/layouts.hpp"

namespace cudachunk {

/// What fixed caps say of a buffer, with the layout of its metas. Empty for media that are not raw.
[[nodiscard]] std::optional<Format> format_of(const GstCaps* caps, GstBuffer* buffer);

/// A whole buffer as one array, which has a type. Data that is no such array, as subsampled video
/// or 24-bit audio, is described as bytes.
/// @throws FormatError if `size` bytes do not fit the format.
[[nodiscard]] Layout describe(const std::optional<Format>& format, GstBuffer* buffer,
                              std::size_t size);

}  // namespace cudachunk
