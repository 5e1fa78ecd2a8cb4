#include "kernels/runtime/timing/device_clock.hpp"

#include <map>

namespace cudachunk {

using namespace std::chrono_literals;

std::shared_ptr<DeviceClock> DeviceClock::of(const std::shared_ptr<Device>& device) {
  static std::mutex mutex;
  static auto& clocks = *new std::map<const Device*, std::weak_ptr<DeviceClock>>;
  const std::scoped_lock lock{mutex};
  auto& known = clocks[device.get()];
  auto clock = known.lock();
  if (!clock) known = clock = std::make_shared<DeviceClock>(device);
  return clock;
}

DeviceClock::DeviceClock(const std::shared_ptr<Device>& device) {
  FencedStream stream{device, "clock"};
  // The first event of a stream is slow to come back, which would skew the origin.
  for (int attempt = 0; attempt < 2; ++attempt) {
    anchor_ = stream.mark(Timing::kOn);
    anchor_.wait();
    anchor_time_ = Clock::now();
  }
}

Clock::time_point DeviceClock::time_of(const Fence& fence) {
  const std::scoped_lock lock{mutex_};
  const Clock::time_point time = anchor_time_ + fence.since(anchor_);
  // CUDA measures in float milliseconds, so the anchor moves along to keep the distance short.
  if (time - anchor_time_ > 1s) {
    anchor_ = fence;
    anchor_time_ = time;
  }
  return time;
}

}  // namespace cudachunk
