#include "kernels/runtime/host/copy_threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "kernels/runtime/host/processors.hpp"
#include "kernels/runtime/host/streaming_copy.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

// Small enough to balance a chunk over the threads, large enough to make claiming it cheap.
constexpr std::size_t kShareBytes = std::size_t{64} << 10;

// Below this, the caller is done before a helper has woken.
constexpr std::size_t kWorthSharing = std::size_t{512} << 10;

// Bridges the gap between two chunks of a stream at full speed; waking takes about as long.
constexpr auto kLinger = 200us;

// Memory bandwidth is exhausted by then.
constexpr int kMostThreads = 16;

// Yielding never lets a thread of lower priority run, so a long wait sleeps.
template <class Condition>
void spin_until(Condition condition) {
  constexpr int kSpins = 1000;
  for (int spins = 0; !condition();) {
    if (spins < kSpins) {
      ++spins;
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(20us);
    }
  }
}

// Stores that bypass the cache are faster, but waiting for the last of them delays a small chunk.
void run(const HostCopy& copy, std::size_t offset, std::size_t bytes, bool streams) {
  if (copy.from == nullptr) {
    std::memset(copy.to + offset, 0, bytes);
  } else if (!streams) {
    std::memcpy(copy.to + offset, copy.from + offset, bytes);
  } else {
    streaming_copy(copy.to + offset, copy.from + offset, bytes);
  }
}

}  // namespace

// The copies laid end to end, and dealt out in equal shares.
class CopyThreads::Job {
 public:
  explicit Job(std::vector<HostCopy> copies) : copies_{std::move(copies)} {
    ends_.reserve(copies_.size());
    for (const HostCopy& copy : copies_) ends_.push_back(total_ += copy.bytes);
  }

  [[nodiscard]] std::size_t bytes() const { return total_; }
  [[nodiscard]] bool open() const { return claimed_ < total_; }
  [[nodiscard]] bool done() const { return done_ || total_ == 0; }
  [[nodiscard]] auto times() const { return std::pair{began_, ended_}; }

  // Touches the caller's memory only while it holds a share, which keeps the caller waiting.
  void work() {
    for (std::size_t at = 0; (at = claimed_.fetch_add(kShareBytes)) < total_;) {
      const std::size_t end = std::min(at + kShareBytes, total_);
      if (at == 0) began_ = Clock::now();
      copy_range(at, end);
      if (copied_.fetch_add(end - at) + (end - at) == total_) {
        ended_ = Clock::now();
        done_ = true;
      }
    }
  }

 private:
  void copy_range(std::size_t at, std::size_t end) const {
    auto index = static_cast<std::size_t>(std::ranges::upper_bound(ends_, at) - ends_.begin());
    for (; at < end; ++index) {
      const std::size_t stop = std::min(end, ends_[index]);
      run(copies_[index], at - (ends_[index] - copies_[index].bytes), stop - at,
          total_ > kShareBytes);
      at = stop;
    }
  }

  std::vector<HostCopy> copies_;
  std::vector<std::size_t> ends_;
  std::size_t total_ = 0;
  std::atomic<std::size_t> claimed_{0};
  std::atomic<std::size_t> copied_{0};
  std::atomic<bool> done_{false};  // Publishes the two times.
  Clock::time_point began_;
  Clock::time_point ended_;
};

std::shared_ptr<CopyThreads> CopyThreads::shared() {
  static std::mutex mutex;
  static auto& current = *new std::weak_ptr<CopyThreads>;  // Pipelines may run on during exit.
  const std::scoped_lock lock{mutex};
  auto threads = current.lock();
  if (!threads) {
    // An eighth of the processors is left to sources and sinks, and the caller is a worker too.
    const int processors = usable_processors();
    current = threads =
        std::make_shared<CopyThreads>(std::min(processors - processors / 8, kMostThreads) - 1);
  }
  return threads;
}

CopyThreads::~CopyThreads() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  posted_.notify_all();
  resumed_.notify_all();
}

CopyThreads::Pause::Pause(std::shared_ptr<CopyThreads> threads, std::size_t helpers)
    : threads_{std::move(threads)}, helpers_{helpers} {
  const std::scoped_lock lock{threads_->mutex_};
  threads_->paused_ += helpers_;
}

CopyThreads::Pause::~Pause() {
  const std::scoped_lock lock{threads_->mutex_};
  threads_->paused_ -= helpers_;
  threads_->resumed_.notify_all();
}

CopyThreads::Batch::Batch(CopyThreads& threads, std::vector<HostCopy> copies)
    : job_{std::make_shared<Job>(std::move(copies))},
      has_help_{job_->bytes() >= kWorthSharing && threads.helpers_ != 0} {
  if (has_help_) threads.post(job_);
}

void CopyThreads::Batch::finish() noexcept {
  job_->work();
  spin_until([&] { return job_->done(); });
}

std::pair<Clock::time_point, Clock::time_point> CopyThreads::Batch::times() const noexcept {
  return job_->times();
}

std::size_t CopyThreads::Batch::bytes() const noexcept { return job_->bytes(); }

// All helpers come for the lock at the same moment. It is held for nanoseconds, whereas each
// thread that slept on it would take tens of microseconds to wake the next.
std::unique_lock<std::mutex> CopyThreads::lock_without_sleeping() {
  spin_until([&] { return mutex_.try_lock(); });
  return {mutex_, std::adopt_lock};
}

void CopyThreads::post(std::shared_ptr<Job> job) {
  {
    const auto lock = lock_without_sleeping();
    try {
      while (threads_.size() < helpers_)
        threads_.emplace_back([this, number = threads_.size()] { help(number); });
    } catch (const std::system_error&) {
      if (threads_.empty()) return;  // The caller copies alone.
    }
    jobs_.push_back(std::move(job));
    ++jobs_posted_;
  }
  posted_.notify_all();
}

void CopyThreads::help(std::size_t number) {
  pthread_setname_np(pthread_self(), "cudachunk-copy");
  use_process_scheduling();
  while (const auto job = next_job(number)) job->work();
}

std::shared_ptr<CopyThreads::Job> CopyThreads::next_job(std::size_t number) {
  const auto tired = Clock::now() + kLinger;
  for (auto lock = lock_without_sleeping(); !stopping_;) {
    if (number < std::min(paused_, helpers_ / 4)) {
      resumed_.wait(lock);
      continue;
    }
    std::erase_if(jobs_, [](const auto& job) { return !job->open(); });
    if (!jobs_.empty()) return jobs_.front();
    if (Clock::now() >= tired) {
      posted_.wait(lock);
      continue;
    }
    const std::size_t seen = jobs_posted_;
    lock.unlock();
    while (jobs_posted_ == seen && Clock::now() < tired) std::this_thread::yield();
    lock = lock_without_sleeping();
  }
  return nullptr;
}

}  // namespace cudachunk
