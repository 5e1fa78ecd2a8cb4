#include "plugins/core/planes.hpp"

#include <algorithm>

namespace cudachunk {

Plane plane_of(const GstVideoInfo& video, guint index) {
  const GstVideoFormatInfo* format = video.finfo;
  Plane plane{.offset = video.offset[index],
              .stride = static_cast<std::size_t>(video.stride[index])};
  for (guint component = 0; component < format->n_components; ++component) {
    if (format->plane[component] != index) continue;
    plane.rows = GST_VIDEO_INFO_COMP_HEIGHT(&video, component);
    const std::size_t width = GST_VIDEO_INFO_COMP_WIDTH(&video, component);
    // Formats that pack several pixels into a group have no pixel stride: take their whole row.
    const std::size_t step = format->pixel_stride[component];
    plane.row_bytes = std::max(plane.row_bytes, step != 0 ? width * step : plane.stride);
  }
  plane.row_bytes = std::min(plane.row_bytes, plane.stride);
  return plane;
}

bool has_padding(const GstVideoInfo& video) {
  std::size_t pixels = 0;
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Plane plane = plane_of(video, index);
    pixels += plane.rows * plane.row_bytes;
  }
  return pixels != video.size || video.finfo->pixel_stride[0] == 0;
}

void clear_padding(std::byte* frame, const GstVideoInfo& video) {
  std::byte* end = frame;  // Of the latest row.
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Plane plane = plane_of(video, index);
    for (std::size_t row = 0; row < plane.rows; ++row) {
      std::byte* start = frame + plane.offset + row * plane.stride;
      std::fill(end, start, std::byte{});
      end = start + plane.row_bytes;
    }
  }
  std::fill(end, frame + video.size, std::byte{});
}

void copy_plane(Stream& stream, std::byte* to, const Plane& to_plane, const std::byte* from,
                const Plane& from_plane) {
  stream.copy({.to = to + to_plane.offset,
               .from = from + from_plane.offset,
               .to_stride = to_plane.stride,
               .from_stride = from_plane.stride,
               .rows = to_plane.rows,
               .row_bytes = std::min(to_plane.row_bytes, from_plane.row_bytes)});
}

void copy_frame(Stream& stream, std::byte* to, const GstVideoInfo& to_layout, const std::byte* from,
                const GstVideoInfo& from_layout) {
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&to_layout); ++index) {
    copy_plane(stream, to, plane_of(to_layout, index), from, plane_of(from_layout, index));
  }
}

}  // namespace cudachunk
