#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkfir: filters and decimates each channel.
[[nodiscard]] GType fir_type();

}  // namespace cudachunk
