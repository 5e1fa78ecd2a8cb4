#pragma once

#include <memory>
#include <mutex>

#include "kernels/runtime/fence.hpp"

namespace cudachunk {

/// Gives the fences of one device times on the host's clock, from a common origin. Thread-safe.
class DeviceClock : Immovable {
 public:
  [[nodiscard]] static std::shared_ptr<DeviceClock> of(const std::shared_ptr<Device>& device);

  explicit DeviceClock(const std::shared_ptr<Device>& device);

  /// The fence must be timed, and reached.
  [[nodiscard]] Clock::time_point time_of(const Fence& fence);

 private:
  std::mutex mutex_;
  Fence anchor_;
  Clock::time_point anchor_time_;
};

}  // namespace cudachunk
