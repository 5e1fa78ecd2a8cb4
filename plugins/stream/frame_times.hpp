// The meta that keeps the timestamp of each frame in a batch. Copies of the buffer keep it.
#pragma once

#include <gst/gst.h>

#include <span>
#include <vector>

namespace cudachunk {

void add_frame_times(GstBuffer* batch, std::vector<GstClockTime> times);

/// Empty without the meta.
[[nodiscard]] std::span<const GstClockTime> frame_times(GstBuffer* buffer);

}  // namespace cudachunk
