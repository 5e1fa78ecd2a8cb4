#pragma once

#include <span>

#include "plugins/core/caps.hpp"
#include "plugins/core/lane.hpp"
#include "plugins/core/memory.hpp"
#include "plugins/core/nvcodec/library.hpp"

namespace cudachunk::nvcodec {

/// One of nvcodec's video frames as a block, whose log orders our work with theirs.
struct Frame {
  BlockPtr block;
  GstVideoInfo layout;
  /// Whether our kernels reach it. In another CUDA context only copies do.
  bool shared;
};

/// The formats that pass `filter`, as memory:CUDAMemory. Empty in a build without the bridge.
[[nodiscard]] CapsPtr frame_caps(const VideoFilter& filter);

/// nvcodec's formats in system memory. Listed first, they make a source that is free to choose
/// pick what it picks for stock's elements.
[[nodiscard]] inline CapsPtr preferred_caps() { return video_caps(kSystemFeature, has_frames_of); }

/// The address at which `device` finds the frame: the host back end gets nvcodec's copy in host
/// memory. It stays valid for as long as the memory does.
[[nodiscard]] std::span<std::byte> locate(GstMemory* memory, GstMapFlags access,
                                          const Device& device);

/// `video` with the memory's offsets and strides.
/// @throws FormatError unless the memory holds such a frame.
[[nodiscard]] GstVideoInfo layout_in(GstMemory* memory, const GstVideoMeta* meta,
                                     const GstVideoInfo& video);

/// Enqueues a copy of the frame into a block from `pool`, in the default layout `video`.
/// `counted` is what the copy adds to the stage's statistics.
[[nodiscard]] BlockPtr copy_to_block(Lane& lane, const Frame& frame, const GstVideoInfo& video,
                                     BlockPool& pool, std::size_t counted);

/// The other way round, and not counted.
void copy_from_block(Lane& lane, const BlockView& from, const GstVideoInfo& video,
                     const Frame& frame);

}  // namespace cudachunk::nvcodec
