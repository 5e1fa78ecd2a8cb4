#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunktensor: makes normalised batches of video frames.
[[nodiscard]] GType tensor_type();

}  // namespace cudachunk
