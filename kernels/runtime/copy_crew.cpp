#include "kernels/runtime/copy_crew.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "kernels/runtime/processors.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

// Small enough to balance a chunk over the crew, large enough to make claiming it cheap.
constexpr std::size_t kShareBytes = std::size_t{64} << 10;

// Below this, the caller is done before a helper has woken.
constexpr std::size_t kWorthSharing = std::size_t{512} << 10;

// Bridges the gap between two chunks of a stream at full speed; waking takes about as long.
constexpr auto kLinger = 100us;

// Memory bandwidth is exhausted by then.
constexpr int kMostThreads = 12;

void run(const HostCopy& copy, std::size_t offset, std::size_t bytes) {
  if (copy.from == nullptr) {
    std::memset(copy.to + offset, 0, bytes);
  } else {
    std::memcpy(copy.to + offset, copy.from + offset, bytes);
  }
}

}  // namespace

// The copies laid end to end, and dealt out in equal shares.
class CopyCrew::Job {
 public:
  explicit Job(std::span<const HostCopy> copies) : copies_{copies} {
    ends_.reserve(copies.size());
    for (const HostCopy& copy : copies) ends_.push_back(total_ += copy.bytes);
  }

  [[nodiscard]] bool open() const { return claimed_ < total_; }
  [[nodiscard]] bool done() const { return copied_ == total_; }

  // Touches the caller's memory only while it holds a share, which keeps the caller waiting.
  void work() {
    for (std::size_t at = 0; (at = claimed_.fetch_add(kShareBytes)) < total_;) {
      const std::size_t end = std::min(at + kShareBytes, total_);
      copy_range(at, end);
      copied_ += end - at;
    }
  }

 private:
  void copy_range(std::size_t at, std::size_t end) const {
    auto index = static_cast<std::size_t>(std::ranges::upper_bound(ends_, at) - ends_.begin());
    for (; at < end; ++index) {
      const std::size_t stop = std::min(end, ends_[index]);
      run(copies_[index], at - (ends_[index] - copies_[index].bytes), stop - at);
      at = stop;
    }
  }

  std::span<const HostCopy> copies_;
  std::vector<std::size_t> ends_;
  std::size_t total_ = 0;
  std::atomic<std::size_t> claimed_{0};
  std::atomic<std::size_t> copied_{0};
};

std::shared_ptr<CopyCrew> CopyCrew::shared() {
  static std::mutex mutex;
  static auto& current = *new std::weak_ptr<CopyCrew>;  // Pipelines may run on during exit.
  const std::scoped_lock lock{mutex};
  auto crew = current.lock();
  if (!crew) {
    // A quarter of the processors is left to sources and sinks, and the caller is a worker too.
    const int processors = usable_processors();
    current = crew =
        std::make_shared<CopyCrew>(std::min(processors - processors / 4, kMostThreads) - 1);
  }
  return crew;
}

CopyCrew::~CopyCrew() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  posted_.notify_all();
}

void CopyCrew::copy(std::span<const HostCopy> copies) {
  std::size_t total = 0;
  for (const HostCopy& copy : copies) total += copy.bytes;
  if (total < kWorthSharing || helpers_ == 0) {
    for (const HostCopy& copy : copies) run(copy, 0, copy.bytes);
    return;
  }

  const auto job = std::make_shared<Job>(copies);
  {
    const std::scoped_lock lock{mutex_};
    while (threads_.size() < helpers_) threads_.emplace_back([this] { help(); });
    jobs_.push_back(job);
    ++jobs_posted_;
  }
  posted_.notify_one();
  job->work();
  while (!job->done()) std::this_thread::yield();
  const std::scoped_lock lock{mutex_};
  std::erase(jobs_, job);
}

void CopyCrew::help() {
  pthread_setname_np(pthread_self(), "cudachunk-copy");
  while (const auto job = next_job()) {
    const std::size_t seen = jobs_posted_;
    // Each helper wakes two more, which spares the caller a system call for every one.
    posted_.notify_one();
    posted_.notify_one();
    job->work();
    const auto until = Clock::now() + kLinger;
    while (jobs_posted_ == seen && Clock::now() < until) std::this_thread::yield();
  }
}

std::shared_ptr<CopyCrew::Job> CopyCrew::next_job() {
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    const auto found = std::ranges::find_if(jobs_, &Job::open);
    if (found != jobs_.end()) return *found;
    posted_.wait(lock);
  }
  return nullptr;
}

}  // namespace cudachunk
