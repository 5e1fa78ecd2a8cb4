// What each stage did and when, for whoever watches. Without a watcher nothing is recorded.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

enum class Activity : std::uint8_t {
  kSource,   ///< Upstream makes the next buffer.
  kStaging,  ///< The host copies a chunk into pinned memory.
  kDevice,   ///< The stage's stream works on a chunk. These times come from events.
  kWait,     ///< The streaming thread waits, because `depth` chunks are in flight.
  kSink,     ///< Downstream takes a chunk.
};

struct Span {
  Activity activity;
  Clock::time_point begin;
  Clock::time_point end;
  std::size_t bytes = 0;
  std::uint64_t chunk = 0;  ///< Of device spans: the stage's count, from 0.
};

/// Who a track belongs to.
struct TrackOwner {
  std::string stage;
  std::string pipeline;
  std::uintptr_t pipeline_id = 0;
};

/// One stage on the timeline, from its start to its stop. Thread-safe.
class Track : Immovable {
 public:
  explicit Track(TrackOwner owner);
  ~Track();

  [[nodiscard]] const TrackOwner& owner() const noexcept { return owner_; }
  [[nodiscard]] bool watched() const noexcept { return watched_; }
  void report(const Span& span) const noexcept;

 private:
  TrackOwner owner_;
  bool watched_ = false;
};

/// Reports its own lifetime as a span.
class HostSpan : Immovable {
 public:
  HostSpan(const Track& track, Activity activity, std::size_t bytes = 0)
      : track_{track},
        span_{activity, track.watched() ? Clock::now() : Clock::time_point{}, {}, bytes} {}
  ~HostSpan() {
    if (!track_.watched()) return;
    span_.end = Clock::now();
    track_.report(span_);
  }

 private:
  const Track& track_;
  Span span_;
};

/// Follows the tracks that open while it exists. Calls come from any thread, one at a time.
class TimelineWatch : Immovable {
 public:
  struct Callbacks {
    std::function<void(const Track&, const Span&)> span;
    std::function<void(const Track&)> opened = [](const Track&) {};
    std::function<void(const Track&)> closed = [](const Track&) {};
  };

  explicit TimelineWatch(Callbacks callbacks);
  ~TimelineWatch();

 private:
  Callbacks callbacks_;
};

}  // namespace cudachunk
