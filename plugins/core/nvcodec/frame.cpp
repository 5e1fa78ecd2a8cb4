#include "plugins/core/nvcodec/frame.hpp"

#include <utility>

#include "plugins/core/error.hpp"
#include "plugins/core/format.hpp"
#include "plugins/core/planes.hpp"

namespace cudachunk::nvcodec {

CapsPtr frame_caps(const VideoFilter& filter) {
  return video_caps(kCudaFeature, [&](const GstVideoFormatInfo& format) {
    return has_frames_of(format) && filter(format);
  });
}

// A map only moves the frame between host and device if need be, and notes who is about to write.
std::span<std::byte> locate(GstMemory* memory, GstMapFlags access, const Device& device) {
  const int flags = device.backend() == Backend::kCuda ? access | kMapDevice : access;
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
    const Plane plane = plane_of(video, index);
    fits = fits && std::cmp_greater_equal(stride, plane.row_bytes) && offset <= memory->size &&
           (plane.rows - 1) * stride + plane.row_bytes <= memory->size - offset;
    layout.offset[index] = offset;
    layout.stride[index] = stride;
  }
  if (!fits) {
    throw FormatError{"nvcodec's memory of " + std::to_string(memory->size) + " bytes for one " +
                      unit_name(own) + " does not hold the caps' " + unit_name(video) + "."};
  }
  return layout;
}

BlockPtr copy_to_block(Lane& lane, const Frame& frame, const GstVideoInfo& video, BlockPool& pool,
                       std::size_t counted) {
  BlockPtr block = pool.acquire(video.size);
  lane.submit({.reads = {frame.block.get()}, .writes = block.get(), .bytes = counted},
              [&](Stream& stream) {
                if (has_padding(video)) stream.zero(block->data(), video.size);
                copy_frame(stream, block->data(), video, frame.block->data(), frame.layout);
              });
  return block;
}

void copy_from_block(Lane& lane, const BlockView& from, const GstVideoInfo& video,
                     const Frame& frame) {
  lane.submit({.reads = {from.block.get()}, .writes = frame.block.get()}, [&](Stream& stream) {
    copy_frame(stream, frame.block->data(), frame.layout, from.data(), video);
  });
}

}  // namespace cudachunk::nvcodec
