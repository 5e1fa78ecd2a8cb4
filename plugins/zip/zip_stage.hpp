#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkzip: an expression of the samples of several inputs.
[[nodiscard]] GType zip_type();

}  // namespace cudachunk
