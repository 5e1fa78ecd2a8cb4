// Video frames as planes of rows. A GstVideoInfo gives the layout: its offsets and strides may
// differ from the default ones.
#pragma once

#include <gst/video/video.h>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

struct Plane {
  std::size_t offset;
  std::size_t stride;
  std::size_t rows;
  std::size_t row_bytes;  ///< Without padding.
};

[[nodiscard]] Plane plane_of(const GstVideoInfo& video, guint index);

/// Whether some bytes of the frame may belong to no pixel.
[[nodiscard]] bool has_padding(const GstVideoInfo& video);

/// Zeroes those bytes of a frame in host memory, whose planes follow each other.
void clear_padding(std::byte* frame, const GstVideoInfo& video);

/// Enqueues the copy of one plane, or of all, between two layouts of the same frame.
void copy_plane(Stream& stream, std::byte* to, const Plane& to_plane, const std::byte* from,
                const Plane& from_plane);
void copy_frame(Stream& stream, std::byte* to, const GstVideoInfo& to_layout, const std::byte* from,
                const GstVideoInfo& from_layout);

}  // namespace cudachunk
