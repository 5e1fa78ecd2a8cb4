// Where GStreamer's raw audio and video formats keep their values.
#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include "kernels/layout.hpp"

namespace cudachunk {

[[nodiscard]] Packing packing_of(const GstAudioInfo& audio);

/// Whether add_packing() can describe the format: RGB, gray or YUV of 8 to 16 bits.
[[nodiscard]] bool has_packing(const GstVideoFormatInfo& format);

/// Gives a plane the packing of its colour values, and its cells. A plane of alpha has neither.
void add_packing(Layout& plane, const GstVideoInfo& video, guint index);

}  // namespace cudachunk
