#include "plugins/core/timeline.hpp"

#include <map>
#include <vector>

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

struct Registry {
  std::mutex watches_mutex;
  std::vector<const TimelineWatch*> watches;
  std::mutex clocks_mutex;
  std::map<const Device*, std::weak_ptr<DeviceClock>> clocks;
};

Registry& registry() {
  static auto& instance = *new Registry;  // Pipelines may run on during exit.
  return instance;
}

}  // namespace

TimelineWatch::TimelineWatch(Callback callback) : callback_{std::move(callback)} {
  const std::scoped_lock lock{registry().watches_mutex};
  registry().watches.push_back(this);
}

TimelineWatch::~TimelineWatch() {
  const std::scoped_lock lock{registry().watches_mutex};
  std::erase(registry().watches, this);
}

bool TimelineWatch::any() {
  const std::scoped_lock lock{registry().watches_mutex};
  return !registry().watches.empty();
}

void TimelineWatch::report(const Track& track, const Span& span) {
  const std::scoped_lock lock{registry().watches_mutex};
  for (const TimelineWatch* watch : registry().watches) watch->callback_(track, span);
}

std::shared_ptr<DeviceClock> DeviceClock::of(const std::shared_ptr<Device>& device) {
  const std::scoped_lock lock{registry().clocks_mutex};
  auto& known = registry().clocks[device.get()];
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
