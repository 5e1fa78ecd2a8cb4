#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkfilesrc: reads a raw or .npy file, or one shard of it, on many threads.
[[nodiscard]] GType file_source_type();

}  // namespace cudachunk
