#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/fence.hpp"
#include "kernels/runtime/timing/progress.hpp"
#include "kernels/runtime/timing/stopwatch.hpp"

namespace cudachunk {

/// What one chunk's work touches.
struct Work {
  std::vector<const Block*> reads;
  const Block* writes = nullptr;  ///< A device block, which may also be read.
  std::vector<const Block*> also_writes;
  std::size_t bytes = 0;  ///< 0 for work that only serves another chunk's, and is not counted.
  /// Kept until the work has ended: no log orders the next user of host memory.
  std::shared_ptr<const void> keep;
};

/// A stage's stream and the chunks in flight on it.
///
/// One thread at a time submits; any thread may wait, retire and read the statistics.
class Lane : Immovable, public std::enable_shared_from_this<Lane> {
 public:
  Lane(const std::shared_ptr<Device>& device, TrackOwner owner, Engine engine,
       std::shared_ptr<Progress> progress, Stats earlier = {},
       StreamLife life = StreamLife::kOwner);

  [[nodiscard]] const std::shared_ptr<Device>& device() const noexcept { return device_; }

  [[nodiscard]] const Track& track() const noexcept { return track_; }

  /// For set-up, such as loading kernels. Work on blocks goes through submit().
  [[nodiscard]] Stream& stream() const noexcept { return stream_.stream(); }

  /// Orders the stream after the accesses that conflict with `work`, calls `enqueue`, and logs
  /// the new accesses. The host does not wait. Returns the end of the work.
  Fence submit(Work work, const std::function<void(Stream&)>& enqueue);

  /// Blocks until at most `count` chunks are in flight; false if interrupted first.
  [[nodiscard]] bool wait_until(std::size_t count, const Interrupt& interrupt);

  /// Counts the chunks that have ended and lets go of what they kept. Returns how many are left.
  std::size_t retire();

  /// Waits for all work, and counts what it can of it.
  void finish() noexcept;

  [[nodiscard]] Stats stats() const;

 private:
  struct Submission {
    Fence end;
    Stopwatch::Interval interval;
    std::size_t bytes;
    std::shared_ptr<const void> keep;
    bool reported;
  };

  void retire_at(const Fence& end);
  void count_finished();  // Needs the lock.

  std::shared_ptr<Device> device_;
  std::shared_ptr<Progress> progress_;
  Track track_;
  Stopwatch stopwatch_;
  mutable std::mutex mutex_;  // Guards the next five, and the stopwatch's counting.
  std::deque<Submission> submissions_;
  std::deque<std::shared_ptr<const void>> finished_;  // What ended work kept.
  bool releasing_ = false;                            // A thread is emptying `finished_`.
  Stats stats_;
  std::exception_ptr failure_;
  FencedStream stream_;  // Last, so that its work ends before what that keeps is let go.
};

}  // namespace cudachunk
