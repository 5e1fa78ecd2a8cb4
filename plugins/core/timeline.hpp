// What each stage did and when, for whoever watches. Without a watcher nothing is recorded.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/runtime/fence.hpp"

namespace cudachunk {

/// One stage, from its start to its stop.
struct Track {
  std::uint64_t id;
  std::string name;
};

/// One chunk's work, with its event times moved to the host's clock.
struct Span {
  Clock::time_point begin;
  Clock::time_point end;
  std::uint64_t chunk;
  std::size_t bytes;
};

/// Calls a function with every span of the stages that start while it exists. Calls come from
/// any thread, one at a time, and in order for each track.
class TimelineWatch : Immovable {
 public:
  using Callback = std::function<void(const Track&, const Span&)>;

  explicit TimelineWatch(Callback callback);
  ~TimelineWatch();

  [[nodiscard]] static bool any();
  static void report(const Track& track, const Span& span);

 private:
  Callback callback_;
};

/// Gives the fences of one device times on the host's clock, from a common origin. Thread-safe.
class DeviceClock : Immovable {
 public:
  [[nodiscard]] static std::shared_ptr<DeviceClock> of(const std::shared_ptr<Device>& device);

  explicit DeviceClock(const std::shared_ptr<Device>& device);

  /// The fence must have been reached.
  [[nodiscard]] Clock::time_point time_of(const Fence& fence);

 private:
  std::mutex mutex_;
  Fence anchor_;
  Clock::time_point anchor_time_;
};

}  // namespace cudachunk
