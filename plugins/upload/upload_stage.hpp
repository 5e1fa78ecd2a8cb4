#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudaupload: cuts its input into chunks and copies them to the device.
[[nodiscard]] GType upload_type();

}  // namespace cudachunk
