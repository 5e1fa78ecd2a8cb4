// From a format to the Layout of one item.
#pragma once

#include <span>

#include "kernels/layout.hpp"
#include "plugins/format/format.hpp"

namespace cudachunk {

/// Whether each value of the format has one or two bytes to itself. The planes of other formats
/// are described only as rows of bytes, and by their packing if they have one.
[[nodiscard]] bool has_whole_samples(const GstVideoFormatInfo& format);

/// Video has the offsets and strides of its GstVideoInfo.
[[nodiscard]] Layout layout_of(const Format& format);

/// The distance between planes at these offsets, if there is just one, in whole samples.
[[nodiscard]] std::optional<std::size_t> plane_spacing(std::span<const gsize> offsets,
                                                       std::size_t sample_bytes);

}  // namespace cudachunk
