#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkmap: an expression of every sample.
[[nodiscard]] GType map_type();

}  // namespace cudachunk
