#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// One range for the host to copy. A null `from` stands for zeros.
struct HostCopy {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
};

/// Threads that share large host copies, since one core cannot feed a PCIe link. Thread-safe.
class CopyThreads : Immovable {
  class Job;

 public:
  /// Copies under way. Their memory must outlive this object.
  class Batch : Immovable {
   public:
    /// Helpers start on large batches at once; small ones are left to finish().
    Batch(CopyThreads& threads, std::vector<HostCopy> copies);
    ~Batch() { finish(); }

    /// Returns when all is copied. The caller works too, so busy helpers never hold it up.
    void finish() noexcept;

    /// After finish(): when the first byte was touched, and when the last was copied.
    [[nodiscard]] std::pair<Clock::time_point, Clock::time_point> times() const noexcept;
    [[nodiscard]] std::size_t bytes() const noexcept;
    [[nodiscard]] bool has_help() const noexcept { return has_help_; }

   private:
    std::shared_ptr<Job> job_;
    bool has_help_;
  };

  /// While it lives, so many helpers sleep, but a quarter at most. Their processors go to other
  /// threads that a stream waits for, which would otherwise have to take turns with them.
  class Pause : Immovable {
   public:
    Pause(std::shared_ptr<CopyThreads> threads, std::size_t helpers);
    ~Pause();

   private:
    std::shared_ptr<CopyThreads> threads_;
    std::size_t helpers_;
  };

  /// The process's threads, as many as suit its processors. They live while someone holds them.
  [[nodiscard]] static std::shared_ptr<CopyThreads> shared();

  /// The threads start with the first batch that is worth sharing.
  explicit CopyThreads(std::size_t helpers) : helpers_{helpers} {}
  ~CopyThreads();

 private:
  void post(std::shared_ptr<Job> job);
  void help(std::size_t number);
  std::shared_ptr<Job> next_job(std::size_t number);
  std::unique_lock<std::mutex> lock_without_sleeping();

  std::size_t helpers_;
  std::mutex mutex_;  // Guards all below; the atomic is also read without it.
  std::condition_variable posted_;
  std::condition_variable resumed_;
  std::size_t paused_ = 0;
  std::vector<std::shared_ptr<Job>> jobs_;
  std::atomic<std::size_t> jobs_posted_{0};
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace cudachunk
