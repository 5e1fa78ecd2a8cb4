#include "kernels/runtime/lane.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "kernels/runtime/log.hpp"
#include "kernels/runtime/timing/profiler_range.hpp"
#include "kernels/runtime/watcher.hpp"

namespace cudachunk {
namespace {

std::vector<Fence> conflicts_of(const Work& work) {
  std::vector<Fence> fences;
  const auto add = [&](const Block& block, Access access) {
    std::ranges::move(block.log()->conflicts(access), std::back_inserter(fences));
  };
  for (const Block* block : work.reads) add(*block, Access::kRead);
  if (work.writes != nullptr) add(*work.writes, Access::kWrite);
  for (const Block* block : work.also_writes) add(*block, Access::kWrite);
  return fences;
}

}  // namespace

Lane::Lane(const std::shared_ptr<Device>& device, TrackOwner owner, Engine engine,
           std::shared_ptr<Progress> progress, Stats earlier, StreamLife life)
    : device_{device},
      progress_{std::move(progress)},
      track_{std::move(owner)},
      stopwatch_{device, track_, engine},
      stats_{earlier},
      stream_{device, life == StreamLife::kProcess
                          ? device->make_lasting_stream(track_.owner().stage)
                          : device->make_stream(track_.owner().stage)} {
  stats_.backend = to_string(device->backend());
}

Fence Lane::submit(Work work, const std::function<void(Stream&)>& enqueue) {
  const ProfilerRange range{track_.owner().stage.c_str()};
  try {
    const std::vector<Fence> conflicts = conflicts_of(work);
    for (const Fence& fence : conflicts) stream_.wait(fence);
    const bool reported = progress_->wanted() && work.bytes != 0;
    Stopwatch::Interval interval = stopwatch_.start(stream_, conflicts, reported);
    enqueue(stream());
    Fence end = stream_.mark();
    stopwatch_.stop(interval, stream_, end);
    for (const Block* block : work.reads) block->log()->add(Access::kRead, end);
    if (work.writes != nullptr) work.writes->log()->add(Access::kWrite, end);
    for (const Block* block : work.also_writes) block->log()->add(Access::kWrite, end);

    const std::scoped_lock lock{mutex_};
    submissions_.push_back({interval.stop.recorded() ? interval.stop : end, std::move(interval),
                            work.bytes, std::move(work.keep), reported});
    if (reported) retire_at(submissions_.back().end);
    return end;
  } catch (...) {
    stream().finish();  // Part of the work may be running, with no fence to guard its memory.
    throw;
  }
}

bool Lane::wait_until(std::size_t count, const Interrupt& interrupt) {
  while (retire() > count) {
    const HostSpan waiting{track_, Activity::kWait};
    std::unique_lock lock{mutex_};
    const Fence oldest = submissions_.empty() ? Fence{} : submissions_.front().end;
    lock.unlock();
    if (!oldest.wait(interrupt, count == 0 ? Urgency::kSpinFirst : Urgency::kSleep)) return false;
  }
  return true;
}

// Otherwise a chunk is retired only when the next one comes.
void Lane::retire_at(const Fence& end) {
  when_reached({end}, [lane = weak_from_this()](const std::exception_ptr&) {
    try {
      if (const auto alive = lane.lock()) alive->retire();
    } catch (...) {
      log_current_exception("report a chunk");  // The stage meets it too, and posts it.
    }
  });
}

std::size_t Lane::retire() {
  std::unique_lock lock{mutex_};
  count_finished();
  const std::size_t left = submissions_.size();
  // One thread lets go for all, so that a source's pool gets its buffers back in the order that it
  // gave them. Releasing a buffer runs its owner's code, so the thread holds no lock meanwhile, and
  // if it stalls there, others keep what piles up within a bound.
  constexpr std::size_t kMostWaiting = 2;
  const bool leads = !std::exchange(releasing_, true);
  for (; finished_.size() > (leads ? 0 : kMostWaiting); lock.lock()) {
    std::shared_ptr<const void> kept = std::move(finished_.front());
    finished_.pop_front();
    lock.unlock();
    kept.reset();
  }
  if (leads) releasing_ = false;
  lock.unlock();
  progress_->post();
  return left;
}

void Lane::count_finished() {
  if (failure_) std::rethrow_exception(failure_);
  try {
    while (!submissions_.empty() && submissions_.front().end.reached()) {
      Submission& oldest = submissions_.front();
      const auto time = stopwatch_.count(oldest.interval, oldest.bytes, stats_);
      if (oldest.reported) progress_->add({stats_.chunks - 1, oldest.bytes, time});
      if (oldest.keep) finished_.push_back(std::move(oldest.keep));
      submissions_.pop_front();
    }
  } catch (...) {
    failure_ = std::current_exception();  // Whichever thread met it, EOS must not get past it.
    throw;
  }
}

void Lane::finish() noexcept try {
  stream().finish();
  static_cast<void>(wait_until(0, Interrupt{}));
} catch (...) {
  log_current_exception("finish the work in flight");
}

Stats Lane::stats() const {
  const std::scoped_lock lock{mutex_};
  return stats_;
}

}  // namespace cudachunk
