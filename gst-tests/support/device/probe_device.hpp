#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>

#include "kernels/runtime/device.hpp"

namespace cudachunk::test {

/// Stands between the elements and a real device of either back end, to count calls and memory,
/// hold streams back and inject failures. Streams are named after their elements. Thread-safe.
class ProbeDevice final : public Device {
 public:
  enum class Call : std::uint8_t {
    kMakeStream,
    kMakeEvent,
    kAllocate,
    kCopyNow,
    kCopy,
    kLaunch,
    kRecord,
    kWait,
    kQuery,
    kElapsed,
  };

  struct Usage {
    std::size_t now = 0;
    std::size_t peak = 0;
  };

  explicit ProbeDevice(std::shared_ptr<Device> real);
  ~ProbeDevice() override;

  /// Every copy and kernel of that stream starts late by `duration`, or once release() is called.
  void delay(const std::string& stream, std::chrono::nanoseconds duration);
  /// A delay that outlasts any test.
  void hold(const std::string& stream) { delay(stream, std::chrono::seconds{20}); }
  /// Ends all delays, for good.
  void release();
  /// Delays a third of all copies and kernels, by up to `longest`.
  void jitter(unsigned seed, std::chrono::nanoseconds longest);

  /// Makes that call of this kind fail, counting from 0 since the probe was made.
  void fail(Call call, std::size_t index);
  [[nodiscard]] bool has_failed() const;
  /// Allocations that would pass this total run out of memory.
  void limit(Space space, std::size_t bytes);

  /// Called before each block is freed. Set it while nothing runs.
  std::function<void()> on_release;

  [[nodiscard]] std::size_t count(Call call) const;
  [[nodiscard]] Usage usage(Space space) const;
  /// Streams and events that exist.
  [[nodiscard]] std::size_t live_handles() const noexcept { return live_handles_; }

  [[nodiscard]] Backend backend() const noexcept override { return real_->backend(); }
  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] std::size_t memory_bytes() const noexcept override { return real_->memory_bytes(); }
  [[nodiscard]] CudaIdentity identity() const noexcept override { return real_->identity(); }
  std::unique_ptr<Stream> make_stream(std::string_view owner) override;
  std::unique_ptr<Stream> make_lasting_stream(std::string_view owner) override;
  std::unique_ptr<Stream> borrow_stream(CUstream_st* handle) override;
  std::unique_ptr<Event> make_event(Timing timing) override;
  std::unique_ptr<Module> load(const std::string& image, const std::vector<std::string>& entries,
                               int shared_bytes) override {
    return real_->load(image, entries, shared_bytes);
  }
  std::byte* allocate(Space space, std::size_t bytes) override;
  void release(Space space, std::byte* data) noexcept override;
  void copy_now(std::byte* to, const std::byte* from, std::size_t bytes) override;

 private:
  class ProbeEvent;
  class ProbeStream;

  void note(Call call);
  void stall_if_asked(const std::string& name, Stream& stream);

  std::shared_ptr<Device> real_;
  int* released_;  // Pinned, so that kernels see it.
  std::atomic<std::size_t> live_handles_{0};
  mutable std::mutex mutex_;
  std::map<std::string, std::chrono::nanoseconds> delays_;
  std::minstd_rand random_{std::random_device{}()};
  std::chrono::nanoseconds jitter_{};
  std::map<Call, std::size_t> counts_;
  std::map<Call, std::size_t> failures_;
  bool has_failed_ = false;
  std::map<Space, std::size_t> limits_;
  std::map<Space, Usage> usage_;
  std::map<std::byte*, std::size_t> sizes_;
};

}  // namespace cudachunk::test
