// Video frames as planes of rows. A GstVideoInfo gives the layout: its offsets and strides may
// differ from the default ones.
#pragma once

#include <gst/video/video.h>

#include "kernels/layout.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// As rows of bytes, without their padding.
[[nodiscard]] Layout plane_of(const GstVideoInfo& video, guint index);

/// Whether some bytes of the frame may belong to no pixel.
[[nodiscard]] bool has_padding(const GstVideoInfo& video);

/// Zeroes those bytes of a frame in host memory, whose planes follow each other.
void clear_padding(std::byte* frame, const GstVideoInfo& video);

/// Enqueues the copy between two layouts of the same frame.
void copy_frame(Stream& stream, std::byte* to, const GstVideoInfo& to_layout, const std::byte* from,
                const GstVideoInfo& from_layout);

}  // namespace cudachunk
