#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// The category behind GST_DEBUG=cudachunk:5.
inline GstDebugCategory* log_category() {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* created = nullptr;
    GST_DEBUG_CATEGORY_INIT(created, "cudachunk", 0, "Chunked CUDA streaming");
    return created;
  }();
  return category;
}

}  // namespace cudachunk
