#pragma once

#include <gst/gst.h>

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk {

/// The category behind GST_DEBUG=cudachunk:4, where log_info() writes too.
[[nodiscard]] GstDebugCategory* log_category();

/// While it lives, what its thread logs bears the element's name, and warn_user() posts there.
class LogScope : Immovable {
 public:
  explicit LogScope(GstElement* element) noexcept;
  ~LogScope();

 private:
  GstElement* outer_;
};

}  // namespace cudachunk
