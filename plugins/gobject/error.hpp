#pragma once

#include <gst/gst.h>

#include <concepts>
#include <source_location>
#include <string>

#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// A failure with its place among GStreamer's error codes. The text is written for the user.
class ElementError : public UserError {
 public:
  using Location = std::source_location;

  ElementError(GQuark domain, int code, const std::string& text, Location at)
      : UserError{text}, domain_{domain}, code_{code}, at_{at} {}

  void post(GstElement* element) const noexcept;
  [[nodiscard]] ErrorPtr to_error() const noexcept;

 private:
  GQuark domain_;
  int code_;
  Location at_;
};

/// A property has a value that cannot be served.
struct SettingsError : ElementError {
  explicit SettingsError(const std::string& text, Location at = Location::current())
      : ElementError{GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, text, at} {}
};

/// The caps, or the data, are not what they must be.
struct FormatError : ElementError {
  explicit FormatError(const std::string& text, Location at = Location::current())
      : ElementError{GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, text, at} {}
};

/// A file cannot be used.
struct FileError : ElementError {
  FileError(GstResourceError code, const std::string& text, Location at = Location::current())
      : ElementError{GST_RESOURCE_ERROR, code, text, at} {}
};

/// The exception being handled, with its error code. Call it only from a catch block.
[[nodiscard]] ElementError current_error() noexcept;

/// The C boundary of a function that reports through a GError.
template <std::invocable Body>
auto reporting_to(GError** error, Body body) noexcept -> std::invoke_result_t<Body> {
  try {
    return body();
  } catch (...) {
    g_propagate_error(error, current_error().to_error().release());
    return {};
  }
}

}  // namespace cudachunk
