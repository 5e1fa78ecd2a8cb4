#include "kernels/runtime/log.hpp"

#include <array>
#include <cstdio>
#include <exception>

namespace cudachunk {
namespace {

constinit LogHandler log_handler = [](LogLevel, const char*, const std::source_location&) noexcept {
};

}  // namespace

void set_log_handler(LogHandler handler) noexcept { log_handler = handler; }

void log_info(const std::string& text, std::source_location at) {
  log_handler(LogLevel::kInfo, text.c_str(), at);
}

void warn_user(const std::string& text, std::source_location at) {
  log_handler(LogLevel::kWarning, text.c_str(), at);
}

void log_current_exception(const char* action, std::source_location at) noexcept {
  const auto log = [&](const char* cause) {
    std::array<char, 1024> text{};  // The exception may be for lack of memory.
    std::snprintf(text.data(), text.size(), "Could not %s: %s", action, cause);
    log_handler(LogLevel::kError, text.data(), at);
  };
  try {
    throw;
  } catch (const std::exception& error) {
    log(error.what());
  } catch (...) {
    log("an unknown exception");
  }
}

}  // namespace cudachunk
