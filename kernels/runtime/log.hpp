// The log of code that knows no GStreamer. Each call builds its text, so none is for every chunk.
#pragma once

#include <cstdint>
#include <source_location>
#include <string>

namespace cudachunk {

enum class LogLevel : std::uint8_t { kError, kWarning, kInfo };

using LogHandler = void (*)(LogLevel, const char* text, const std::source_location&) noexcept;

/// Until this is called, nothing is logged. Call it before any other thread may log.
void set_log_handler(LogHandler handler) noexcept;

/// Tells what was negotiated, allocated, compiled or chosen, and why.
void log_info(const std::string& text, std::source_location at = std::source_location::current());

/// Tells the user of something that may not be what they meant. The element on whose behalf this
/// thread works posts it.
void warn_user(const std::string& text, std::source_location at = std::source_location::current());

/// Logs the exception being handled, where nobody can be told of it.
void log_current_exception(const char* action,
                           std::source_location at = std::source_location::current()) noexcept;

}  // namespace cudachunk
