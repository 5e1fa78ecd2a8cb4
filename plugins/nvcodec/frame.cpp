#include <utility>

#include "plugins/format/format.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/nvcodec/bridge.hpp"

namespace cudachunk::foreign {

CapsPtr frame_caps(const VideoFilter& filter) {
  return video_caps(kCudaFeature, [&](const GstVideoFormatInfo& format) {
    return nvcodec::has_frames_of(format) && filter(format);
  });
}

CapsPtr preferred_caps() { return video_caps(kSystemFeature, nvcodec::has_frames_of); }

// A map only moves the frame between host and device if need be, and notes who is about to write.
std::span<std::byte> locate(GstMemory* memory, GstMapFlags access, const Device& device) {
  const int flags = device.backend() == Backend::kCuda ? access | nvcodec::kMapDevice : access;
  GstMapInfo map{};
  if (!gst_memory_map(memory, &map, static_cast<GstMapFlags>(flags))) {
    throw DeviceError{"A frame in memory:CUDAMemory cannot be mapped."};
  }
  const std::span bytes{reinterpret_cast<std::byte*>(map.data), map.size};
  gst_memory_unmap(memory, &map);
  return bytes;
}

GstVideoInfo layout_in(GstMemory* memory, const GstVideoMeta* meta, const GstVideoInfo& video) {
  const GstVideoInfo own = Library::get().layout_of(memory);
  GstVideoInfo layout = video;
  layout.size = memory->size;
  bool fits = own.finfo->format == video.finfo->format;
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const std::size_t offset = meta != nullptr ? meta->offset[index] : own.offset[index];
    const int stride = meta != nullptr ? meta->stride[index] : own.stride[index];
    const Layout plane = plane_of(video, index);
    fits = fits && std::cmp_greater_equal(stride, plane.row_bytes()) && offset <= memory->size &&
           (plane.rows() - 1) * stride + plane.row_bytes() <= memory->size - offset;
    layout.offset[index] = offset;
    layout.stride[index] = stride;
  }
  if (!fits) {
    throw FormatError{"nvcodec's memory of " + std::to_string(memory->size) + " bytes for one " +
                      unit_name(own) + " does not hold the caps' " + unit_name(video) + "."};
  }
  return layout;
}

}  // namespace cudachunk::foreign
