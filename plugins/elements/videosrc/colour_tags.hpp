// GStreamer's parsers pass on a stream's range only if it also names its primaries, its transfer
// function and its matrix, and never its chroma siting. Libav's decoders read them again, but
// NVIDIA's and others put defaults in their place. The library that has those parsers changes its
// structures with each release, so we read these few fields ourselves.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// What encoded video says of its colours.
struct ColourTags {
  /// From the sequence parameters of H.264 or H.265, in the caps' codec data or, with start codes,
  /// in the frame. Empty if there are none, or they are damaged.
  [[nodiscard]] static std::optional<ColourTags> of(const GstCaps* caps, GstBuffer* frame);
  [[nodiscard]] static ColourTags of_jpeg();

  /// The decoder's caps, with these in place of its own.
  [[nodiscard]] CapsPtr applied_to(const GstCaps* decoded) const;

  GstVideoColorRange range = GST_VIDEO_COLOR_RANGE_UNKNOWN;
  GstVideoColorMatrix matrix = GST_VIDEO_COLOR_MATRIX_UNKNOWN;
  const char* chroma_site = nullptr;
};

}  // namespace cudachunk
