#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkreduce: one item of each group of items.
[[nodiscard]] GType reduce_type();

}  // namespace cudachunk
