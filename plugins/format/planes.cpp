#include "plugins/format/planes.hpp"

#include <algorithm>

namespace cudachunk {

Layout plane_of(const GstVideoInfo& video, guint index) {
  const GstVideoFormatInfo* format = video.finfo;
  const auto stride = static_cast<std::size_t>(video.stride[index]);
  std::size_t rows = 0;
  std::size_t row_bytes = 0;
  for (guint component = 0; component < format->n_components; ++component) {
    if (format->plane[component] != index) continue;
    rows = GST_VIDEO_INFO_COMP_HEIGHT(&video, component);
    const std::size_t width = GST_VIDEO_INFO_COMP_WIDTH(&video, component);
    // Formats that pack several pixels into a group have no pixel stride: take their whole row.
    const std::size_t step = format->pixel_stride[component];
    row_bytes = std::max(row_bytes, step != 0 ? width * step : stride);
  }
  Layout plane = Layout::dense(SampleType::kUint8, {rows, std::min(row_bytes, stride), 1});
  plane.strides[0] = stride;
  plane.offset = video.offset[index];
  plane.bytes = rows * stride;
  return plane;
}

bool has_padding(const GstVideoInfo& video) {
  std::size_t pixels = 0;
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Layout plane = plane_of(video, index);
    pixels += plane.rows() * plane.row_bytes();
  }
  return pixels != video.size || video.finfo->pixel_stride[0] == 0;
}

void clear_padding(std::byte* frame, const GstVideoInfo& video) {
  std::byte* end = frame;  // Of the latest row.
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Layout plane = plane_of(video, index);
    for (std::size_t row = 0; row < plane.rows(); ++row) {
      std::byte* start = frame + plane.offset + row * plane.row_stride();
      std::fill(end, start, std::byte{});
      end = start + plane.row_bytes();
    }
  }
  std::fill(end, frame + video.size, std::byte{});
}

void copy_frame(Stream& stream, std::byte* to, const GstVideoInfo& to_layout, const std::byte* from,
                const GstVideoInfo& from_layout) {
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&to_layout); ++index) {
    const Layout target = plane_of(to_layout, index);
    const Layout source = plane_of(from_layout, index);
    stream.copy({.to = to + target.offset,
                 .from = from + source.offset,
                 .to_stride = target.row_stride(),
                 .from_stride = source.row_stride(),
                 .rows = target.rows(),
                 .row_bytes = std::min(target.row_bytes(), source.row_bytes())});
  }
}

}  // namespace cudachunk
