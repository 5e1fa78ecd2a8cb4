#include "plugins/gobject/log.hpp"

#include <utility>

namespace cudachunk {
namespace {

thread_local GstElement* current_element = nullptr;

void write_log(LogLevel level, const char* text, const std::source_location& at) noexcept {
  if (level == LogLevel::kWarning && current_element != nullptr) {
    gst_element_message_full(current_element, GST_MESSAGE_WARNING, GST_LIBRARY_ERROR,
                             GST_LIBRARY_ERROR_SETTINGS, g_utf8_make_valid(text, -1), nullptr,
                             at.file_name(), "", static_cast<int>(at.line()));
    return;
  }
  const GstDebugLevel severity = level == LogLevel::kError ? GST_LEVEL_ERROR : GST_LEVEL_INFO;
  // The function's name would be its whole signature, which is longer than most messages.
  gst_debug_log_literal(log_category(), severity, at.file_name(), "", static_cast<int>(at.line()),
                        G_OBJECT(current_element), text);
}

[[gnu::constructor]] void connect_log() { set_log_handler(write_log); }

}  // namespace

GstDebugCategory* log_category() {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* created = nullptr;
    GST_DEBUG_CATEGORY_INIT(created, "cudachunk", 0, "Chunked CUDA streaming");
    return created;
  }();
  return category;
}

LogScope::LogScope(GstElement* element) noexcept
    : outer_{std::exchange(current_element, element)} {}

LogScope::~LogScope() { current_element = outer_; }

}  // namespace cudachunk
