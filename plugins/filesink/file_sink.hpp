#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkfilesink: writes a raw or .npy file, which appears only when it is whole.
[[nodiscard]] GType file_sink_type();

}  // namespace cudachunk
