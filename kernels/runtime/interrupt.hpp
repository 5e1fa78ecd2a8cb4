#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// Cuts host waits short, from any thread. Once raised it stays so until it is cleared.
class Interrupt {
 public:
  void raise() {
    const std::scoped_lock lock{mutex_};
    raised_ = true;
    changed_.notify_all();
  }

  void clear() noexcept { raised_ = false; }

  [[nodiscard]] bool raised() const noexcept { return raised_; }

  /// Returns false if the sleep was cut short.
  bool sleep_for(Clock::duration duration) const {
    std::unique_lock lock{mutex_};
    return !changed_.wait_for(lock, duration, [&] { return raised(); });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::atomic<bool> raised_{false};
};

}  // namespace cudachunk
