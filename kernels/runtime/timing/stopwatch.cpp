#include "kernels/runtime/timing/stopwatch.hpp"

#include <cmath>

namespace cudachunk {
namespace {

constexpr std::uint64_t kAlwaysTimed = 32;
constexpr std::uint64_t kSampleEvery = 13;  // Prime, so that it does not beat with split buffers.
constexpr double kDecay = 0.75;

}  // namespace

Stopwatch::Stopwatch(const std::shared_ptr<Device>& device, const Track& track, Engine engine)
    : track_{track}, clock_{track.watched() ? DeviceClock::of(device) : nullptr} {
  if (clock_ && engine == Engine::kCopy) timing_stream_.emplace(device, "stopwatch");
}

Stopwatch::Interval Stopwatch::start(FencedStream& stream, std::span<const Fence> awaited,
                                     bool exact) {
  const std::uint64_t index = started_++;
  if (!exact && !clock_ && index >= kAlwaysTimed && index % kSampleEvery != 0) return {};
  if (!timing_stream_) return {.start = stream.mark(Timing::kOn)};
  for (const Fence& fence : awaited) timing_stream_->wait(fence);
  return {.start = timing_stream_->mark(Timing::kOn)};
}

void Stopwatch::stop(Interval& interval, FencedStream& stream, const Fence& end) {
  if (!interval.start.recorded()) return;
  FencedStream& timer = timing_stream_ ? *timing_stream_ : stream;
  timer.wait(end);
  interval.stop = timer.mark(Timing::kOn);
}

std::chrono::nanoseconds Stopwatch::count(const Interval& interval, std::size_t bytes,
                                          Stats& stats) {
  std::chrono::nanoseconds duration{};
  if (interval.start.recorded()) {
    duration = interval.stop.since(interval.start);
    recent_time_ = recent_time_ * kDecay + static_cast<double>(duration.count());
    recent_bytes_ = recent_bytes_ * kDecay + static_cast<double>(bytes);
  } else if (recent_bytes_ > 0) {
    duration = std::chrono::nanoseconds{
        std::llround(recent_time_ / recent_bytes_ * static_cast<double>(bytes))};
  }
  if (clock_) {
    const Clock::time_point begin = clock_->time_of(interval.start);
    track_.report({Activity::kDevice, begin, begin + duration, bytes, stats.chunks});
  }
  stats.gpu_time += duration;
  stats.bytes += bytes;
  if (bytes != 0) ++stats.chunks;
  return duration;
}

}  // namespace cudachunk
