#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "plugins/elements/filesrc/read.hpp"

namespace cudachunk {

/// Threads that fill the next buffers of a file. One thread at a time takes them.
class ReadAhead : Immovable {
 public:
  ReadAhead(Samples& samples, int threads, std::size_t item_bytes);
  /// Waits for the reads that have begun.
  ~ReadAhead();

  /// The buffer at the start of `rest`, a run of the samples' bytes that is not empty. Anything but
  /// the next one starts afresh. Null if interrupted. It ends before the first item that could not
  /// be read, and throws if that is its first.
  [[nodiscard]] BufferPtr take(kernels::Interval rest, GstAllocator* allocator);

  /// While it is set, take() returns at once. Any thread.
  void set_interrupted(bool interrupted);

 private:
  struct Planned;

  bool wants_more();
  void plan_next(GstAllocator* allocator);
  void work();

  Samples& samples_;
  std::size_t item_bytes_;
  kernels::Interval unplanned_{};  // The taker's own, as are the next two.
  std::size_t ahead_ = 1;
  std::deque<std::shared_ptr<Planned>> planned_;

  std::mutex mutex_;  // Guards the next three, and each read's progress.
  std::deque<std::shared_ptr<Planned>> unclaimed_;
  bool interrupted_ = false;
  bool stopping_ = false;
  std::condition_variable added_;
  std::condition_variable filled_;
  std::size_t most_threads_;
  std::vector<std::jthread> threads_;
};

}  // namespace cudachunk
