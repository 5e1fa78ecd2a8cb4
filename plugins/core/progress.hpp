#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>

#include "kernels/runtime/device.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk {

/// A stage's bus messages about the chunks that have ended. Thread-safe.
class Progress : Immovable {
 public:
  struct Report {
    std::uint64_t index;
    std::uint64_t bytes;
    std::chrono::nanoseconds gpu_time;
  };

  explicit Progress(GstElement* element) : element_{element} {}

  [[nodiscard]] bool wanted() const noexcept { return wanted_; }
  void set_wanted(bool wanted) noexcept { wanted_ = wanted; }

  /// Only queues, so the caller may hold a lock.
  void add(const Report& report);
  /// Returns when all that was added is on the bus, in order, whichever thread posted it.
  void post();

 private:
  GstElement* element_;
  std::atomic<bool> wanted_{false};
  std::atomic<std::size_t> unposted_{0};
  std::recursive_mutex posting_;  // A bus handler may read `stats`, and so come back here.
  std::mutex mutex_;              // Guards the reports.
  std::deque<Report> reports_;
};

}  // namespace cudachunk
