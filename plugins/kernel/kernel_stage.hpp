#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkkernel: the user's own CUDA kernel.
[[nodiscard]] GType kernel_type();

}  // namespace cudachunk
