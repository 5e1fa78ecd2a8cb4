#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "kernels/runtime/timing/device_clock.hpp"
#include "kernels/runtime/timing/timeline.hpp"

namespace cudachunk {

/// What a stream mostly drives.
enum class Engine : std::uint8_t { kCopy, kCompute };

/// Totals of work that has ended.
struct Stats {
  const char* backend = "none";
  std::uint64_t chunks = 0;
  std::uint64_t bytes = 0;
  std::chrono::nanoseconds gpu_time{};
};

/// Times the chunks of one stream with events.
///
/// A timed event stalls a copy engine for microseconds, which is several percent of the link. So
/// a long stream is sampled, and the other chunks are charged at the recent rate. While the
/// timeline is watched every chunk is timed, and copies from a second stream that follows them.
class Stopwatch {
 public:
  /// Both are unrecorded for a chunk that is not timed.
  struct Interval {
    Fence start;
    Fence stop;
  };

  Stopwatch(const std::shared_ptr<Device>& device, const Track& track, Engine engine);

  /// For the submitting thread, around work that `stream` starts after `awaited`.
  /// An `exact` interval is always timed.
  [[nodiscard]] Interval start(FencedStream& stream, std::span<const Fence> awaited, bool exact);
  void stop(Interval& interval, FencedStream& stream, const Fence& end);

  /// Adds a chunk whose interval has been reached, and returns its time. One thread at a time, in
  /// order.
  std::chrono::nanoseconds count(const Interval& interval, std::size_t bytes, Stats& stats);

 private:
  const Track& track_;
  std::shared_ptr<DeviceClock> clock_;  // Null unless the timeline is watched.
  std::optional<FencedStream> timing_stream_;
  std::uint64_t started_ = 0;
  double recent_time_ = 0;
  double recent_bytes_ = 0;
};

}  // namespace cudachunk
