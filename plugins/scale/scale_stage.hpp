#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkscale: multiplies every sample by `factor`.
[[nodiscard]] GType scale_type();

}  // namespace cudachunk
