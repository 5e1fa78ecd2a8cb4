// The host back end: a thread for each stream, and events with CUDA's semantics.

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <new>
#include <thread>

#include "kernels/runtime/device.hpp"

namespace cudachunk {
namespace {

struct HostEvent final : Event {
  [[nodiscard]] bool reached() const override {
    return !time.valid() || time.wait_for(Clock::duration::zero()) == std::future_status::ready;
  }
  [[nodiscard]] std::chrono::nanoseconds since(const Event& earlier) const override {
    return time.get() - static_cast<const HostEvent&>(earlier).time.get();
  }

  // Each record makes a new future, so waits that are already queued keep the one they saw.
  std::shared_future<Clock::time_point> time;
};

class HostStream final : public Stream {
 public:
  explicit HostStream(std::string_view owner) {
    constexpr std::size_t kLongestThreadName = 15;
    pthread_setname_np(thread_.native_handle(),
                       std::string{owner.substr(0, kLongestThreadName)}.c_str());
  }
  ~HostStream() override { enqueue(nullptr); }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    enqueue_work([=] { std::memcpy(to, from, bytes); });
  }

  void copy(const RowCopy& rectangle) override {
    enqueue_work([r = rectangle] {
      for (std::size_t row = 0; row < r.rows; ++row) {
        std::memcpy(r.to + row * r.to_stride, r.from + row * r.from_stride, r.row_bytes);
      }
    });
  }

  void zero(std::byte* to, std::size_t bytes) override {
    enqueue_work([=] { std::memset(to, 0, bytes); });
  }

  void launch(Kernel kernel) override {
    if (kernel.host) enqueue_work(std::move(kernel.host));
  }

  void record(Event& event) override { static_cast<HostEvent&>(event).time = mark(); }

  void wait(const Event& event) override {
    const auto& time = static_cast<const HostEvent&>(event).time;
    if (time.valid()) enqueue([this, time] { done_at_ = std::max(done_at_, time.get()); });
  }

  void finish() noexcept override { mark().wait(); }

 private:
  // An event has the time at which nothing was left before it. The thread may come to it much later
  // on a busy machine, when work that waited for an earlier event has already begun.
  std::shared_future<Clock::time_point> mark() {
    auto promise = std::make_shared<std::promise<Clock::time_point>>();
    auto time = promise->get_future().share();
    enqueue([this, promise, recorded_at = Clock::now()] {
      promise->set_value(std::max(done_at_, recorded_at));
    });
    return time;
  }

  void enqueue_work(std::function<void()> work) {
    enqueue([this, work = std::move(work)] {
      work();
      done_at_ = Clock::now();
    });
  }

  // An empty job ends the thread.
  void enqueue(std::function<void()> job) {
    const std::scoped_lock lock{mutex_};
    jobs_.push_back(std::move(job));
    added_.notify_one();
  }

  std::function<void()> next() {
    std::unique_lock lock{mutex_};
    added_.wait(lock, [&] { return !jobs_.empty(); });
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::function<void()>> jobs_;
  Clock::time_point done_at_;  // When the work and waits so far ended. Only the thread uses it.
  std::jthread thread_{[this] {
    // A thread inherits its maker's mode, and audio code often flushes denormals to zero.
    static_cast<void>(std::fesetenv(FE_DFL_ENV));
    while (const auto job = next()) job();
  }};
};

class HostDevice final : public Device {
 public:
  [[nodiscard]] Backend backend() const noexcept override { return Backend::kHost; }
  [[nodiscard]] std::string name() const override { return "host"; }
  [[nodiscard]] std::size_t memory_bytes() const noexcept override {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }
  [[nodiscard]] CudaIdentity identity() const noexcept override { return {}; }

  std::unique_ptr<Stream> make_stream(std::string_view owner) override {
    return std::make_unique<HostStream>(owner);
  }
  std::unique_ptr<Stream> borrow_stream(CUstream_st* /*handle*/) override {
    throw DeviceError{"The host back end cannot use a CUDA stream."};
  }
  std::unique_ptr<Event> make_event(Timing /*timing*/) override {
    return std::make_unique<HostEvent>();
  }

  std::unique_ptr<Module> load(const std::string& /*image*/,
                               const std::vector<std::string>& /*entries*/,
                               int /*shared_bytes*/) override {
    throw DeviceError{"The host back end cannot run CUDA code."};
  }

  std::byte* allocate(Space space, std::size_t bytes) override {
    void* data = operator new(bytes, std::align_val_t{kBlockAlignment}, std::nothrow);
    if (data == nullptr) throw OutOfMemory{space, bytes};
    return static_cast<std::byte*>(data);
  }
  void release(Space /*space*/, std::byte* data) noexcept override {
    operator delete(data, std::align_val_t{kBlockAlignment});
  }

  void copy_now(std::byte* to, const std::byte* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
};

}  // namespace

std::shared_ptr<Device> open_host_device() {
  static const auto& device = *new std::shared_ptr<Device>{std::make_shared<HostDevice>()};
  return device;
}

}  // namespace cudachunk
