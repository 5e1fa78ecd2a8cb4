#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// A stage's reports about the chunks that have ended. Thread-safe.
class Progress : Immovable {
 public:
  struct Report {
    std::uint64_t index;
    std::uint64_t bytes;
    std::chrono::nanoseconds gpu_time;
  };

  explicit Progress(std::function<void(const Report&)> deliver) : deliver_{std::move(deliver)} {}

  [[nodiscard]] bool wanted() const noexcept { return wanted_; }
  void set_wanted(bool wanted) noexcept { wanted_ = wanted; }

  /// Only queues, so the caller may hold a lock.
  void add(const Report& report);
  /// Returns when all that was added has been delivered, in order, by whichever thread.
  void post();

 private:
  std::function<void(const Report&)> deliver_;
  std::atomic<bool> wanted_{false};
  std::atomic<std::size_t> unposted_{0};
  std::recursive_mutex posting_;  // The receiver may ask for statistics, which posts too.
  std::mutex mutex_;              // Guards the reports.
  std::deque<Report> reports_;
};

}  // namespace cudachunk
