#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkmatmul: each item's last axis times a matrix.
[[nodiscard]] GType matmul_type();

}  // namespace cudachunk
