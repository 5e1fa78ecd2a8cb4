#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudadownload: copies chunks to pinned memory, and pushes them from a thread of its own.
[[nodiscard]] GType download_type();

}  // namespace cudachunk
