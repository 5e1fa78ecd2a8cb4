#include "plugins/core/lane.hpp"

#include <atomic>

#include "plugins/core/error.hpp"

namespace cudachunk {
namespace {

std::atomic<std::uint64_t> next_track_id{1};

}  // namespace

Lane::Lane(const std::shared_ptr<Device>& device, const std::string& owner, Stats earlier)
    : device_{device},
      track_{next_track_id++, owner},
      clock_{TimelineWatch::any() ? DeviceClock::of(device) : nullptr},
      stats_{earlier},
      stream_{device, owner} {
  stats_.backend = to_string(device->backend());
}

void Lane::wait_for_conflicts(const Block& block, Access access) {
  for (const Fence& fence : block.log()->conflicts(access)) stream_.wait(fence);
}

Fence Lane::submit(Work work, const std::function<void(Stream&)>& enqueue) {
  try {
    for (const Block* block : work.reads) wait_for_conflicts(*block, Access::kRead);
    if (work.writes != nullptr) wait_for_conflicts(*work.writes, Access::kWrite);
    Fence start = stream_.mark();
    enqueue(stream());
    Fence end = stream_.mark();
    for (const Block* block : work.reads) block->log()->add(Access::kRead, end);
    if (work.writes != nullptr) work.writes->log()->add(Access::kWrite, end);

    const std::scoped_lock lock{mutex_};
    flights_.push_back({std::move(start), end, work.bytes, std::move(work.keep)});
    return end;
  } catch (...) {
    stream().finish();  // Part of the work may be running, with no fence to guard its memory.
    throw;
  }
}

bool Lane::wait_until(std::size_t count, const Interrupt& interrupt) {
  while (retire() > count) {
    std::unique_lock lock{mutex_};
    const Fence oldest = flights_.empty() ? Fence{} : flights_.front().end;
    lock.unlock();
    if (!oldest.wait(interrupt, count == 0 ? Urgency::kSpinFirst : Urgency::kSleep)) return false;
  }
  return true;
}

std::size_t Lane::retire() {
  std::vector<Flight> landed;  // Outlives the lock: releasing a buffer runs its owner's code.
  const std::scoped_lock lock{mutex_};
  while (!flights_.empty() && flights_.front().end.reached()) {
    count(flights_.front());
    landed.push_back(std::move(flights_.front()));
    flights_.pop_front();
  }
  return flights_.size();
}

void Lane::count(const Flight& flight) {
  const auto duration = flight.end.since(flight.start);
  if (clock_) {
    const Clock::time_point begin = clock_->time_of(flight.start);
    TimelineWatch::report(track_, {begin, begin + duration, stats_.chunks, flight.bytes});
  }
  stats_.gpu_time += duration;
  stats_.bytes += flight.bytes;
  ++stats_.chunks;
}

void Lane::finish() noexcept try {
  stream().finish();
  retire();
} catch (...) {
  log_current_exception("finish the work in flight");
}

Stats Lane::stats() const {
  const std::scoped_lock lock{mutex_};
  return stats_;
}

}  // namespace cudachunk
