// Where GStreamer's raw audio and video formats keep their values.
#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include "kernels/packing.hpp"

namespace cudachunk {

[[nodiscard]] Packing packing_of(const GstAudioInfo& audio);

/// Whether cells_of() can describe the format: RGB, gray or YUV of 8 to 16 bits.
[[nodiscard]] bool has_packing(const GstVideoFormatInfo& format);

struct PlaneCells {
  Packing packing;  ///< Of the colour values. A plane of alpha has no fields.
  std::size_t per_row;
};

[[nodiscard]] PlaneCells cells_of(const GstVideoInfo& video, guint plane);

}  // namespace cudachunk
