#include "kernels/runtime/watcher.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "kernels/runtime/host/processors.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

struct Job {
  [[nodiscard]] bool poll() noexcept try {
    return std::ranges::all_of(fences, &Fence::reached);
  } catch (...) {
    failure = std::current_exception();
    return true;
  }

  std::vector<Fence> fences;
  Continuation then;
  std::exception_ptr failure;
};

class Watcher : Immovable {
 public:
  // Never destroyed: its thread may be inside the application's callback at the exit.
  static Watcher& get() {
    static Watcher& watcher = *new Watcher;
    return watcher;
  }

  void add(Job job) {
    const std::scoped_lock lock{mutex_};
    added_.push_back(std::move(job));
    if (!running_) std::thread{&Watcher::run, this}.detach();
    running_ = true;
    changed_.notify_one();
  }

 private:
  Watcher() {
    static_cast<void>(std::atexit([] {
      // A forked child has no such thread, but may have the lock that it held.
      if (getpid() != get().process_) return;
      const std::scoped_lock lock{get().poll_mutex_};
      get().exiting_ = true;
    }));
  }

  void run() {
    pthread_setname_np(pthread_self(), "cudachunk-watch");
    use_process_scheduling();
    std::list<Job> pending;
    for (Clock::time_point busy_at = Clock::now(); collect(pending, busy_at);) {
      std::list<Job> ready = take_ready(pending);
      for (; !ready.empty() && !exiting_; ready.pop_front()) {
        ready.front().then(ready.front().failure);
        busy_at = Clock::now();
      }
      pending.splice(pending.end(), ready);
    }
  }

  // Sleeps, and adds the new jobs. False once there have been none for a while.
  bool collect(std::list<Job>& pending, Clock::time_point& busy_at) {
    std::unique_lock lock{mutex_};
    const Clock::duration interval = pending.empty() ? 1s : poll_interval(Clock::now() - busy_at);
    if (changed_.wait_for(lock, interval, [&] { return !added_.empty(); })) busy_at = Clock::now();
    pending.splice(pending.end(), added_);
    return running_ = !pending.empty();
  }

  // Newest first: if a later job of a stream is found ready, so is every earlier one.
  std::list<Job> take_ready(std::list<Job>& pending) {
    const std::scoped_lock lock{poll_mutex_};
    std::list<Job> ready;
    for (auto next = pending.end(); !exiting_ && next != pending.begin();) {
      if (const auto job = std::prev(next); job->poll()) {
        ready.splice(ready.begin(), pending, job);
      } else {
        next = job;
      }
    }
    return ready;
  }

  std::mutex mutex_;  // Guards the next three.
  std::condition_variable changed_;
  std::list<Job> added_;
  bool running_ = false;
  std::mutex poll_mutex_;  // Keeps the CUDA runtime from unloading under a poll.
  std::atomic<bool> exiting_{false};
  const pid_t process_ = getpid();
};

}  // namespace

void when_reached(std::vector<Fence> fences, Continuation then) {
  Watcher::get().add({std::move(fences), std::move(then)});
}

BlockPtr free_when_idle(std::unique_ptr<Block> block) {
  return {block.release(), [](Block* unused) {
            when_reached(unused->log()->conflicts(Access::kWrite),
                         [unused](const std::exception_ptr&) { delete unused; });
          }};
}

}  // namespace cudachunk
