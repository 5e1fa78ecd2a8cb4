#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/runtime/device.hpp"
#include "plugins/elements/filesrc/input_file.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Threads that fill the next buffers of a file. One thread at a time takes them.
class ReadAhead : Immovable {
 public:
  /// A run of the file's samples, in bytes.
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };

  ReadAhead(const InputFile& file, int threads, std::size_t buffer_bytes);
  /// Waits for the reads that have begun.
  ~ReadAhead();

  /// The buffer at the start of `rest`, which is not empty. Anything but the next one starts
  /// afresh. Null if interrupted. Throws if this buffer could not be read.
  [[nodiscard]] BufferPtr take(Range rest, GstAllocator* allocator);

  /// While it is set, take() returns at once. Any thread.
  void set_interrupted(bool interrupted);

 private:
  struct Read;

  bool wants_more();
  void work();

  const InputFile& file_;
  std::size_t buffer_bytes_;
  Range unplanned_{};  // The taker's own, as are the next two.
  std::size_t ahead_ = 1;
  std::deque<std::shared_ptr<Read>> planned_;

  std::mutex mutex_;  // Guards the next three, and each read's progress.
  std::deque<std::shared_ptr<Read>> unclaimed_;
  bool interrupted_ = false;
  bool stopping_ = false;
  std::condition_variable added_;
  std::condition_variable filled_;
  std::size_t most_threads_;
  std::vector<std::jthread> threads_;
};

}  // namespace cudachunk
