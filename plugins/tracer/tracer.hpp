#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// The tracer behind GST_TRACERS=cudachunk.
[[nodiscard]] GType tracer_type();

}  // namespace cudachunk
