#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/interrupt.hpp"

namespace cudachunk {

/// How a host thread waits.
enum class Urgency : std::uint8_t {
  kSleep,      ///< More work is queued behind the fence, so waking late costs nothing.
  kSpinFirst,  ///< The device runs dry at the fence: poll briefly before sleeping.
};

/// How long to sleep before polling again, having waited for `waited` so far.
[[nodiscard]] Clock::duration poll_interval(Clock::duration waited) noexcept;

/// A fixed point in a stream. Copies share one event, which is recycled when the last is gone,
/// so a fence may outlive its stream. Thread-safe. A default fence counts as reached.
class Fence {
 public:
  Fence() = default;

  [[nodiscard]] bool recorded() const noexcept { return record_ != nullptr; }

  /// @throws DeviceError if the work before the fence failed.
  [[nodiscard]] bool reached() const;

  /// Blocks until the fence is reached; false if interrupted first.
  /// It polls, because nothing can wake a thread from cudaEventSynchronize.
  [[nodiscard]] bool wait(const Interrupt& interrupt, Urgency urgency = Urgency::kSleep) const;
  void wait() const;

  /// Device time from `earlier`. Both must be timed, and reached.
  [[nodiscard]] std::chrono::nanoseconds since(const Fence& earlier) const;

  [[nodiscard]] bool shares_stream_with(const Fence& other) const noexcept;

 private:
  friend class FencedStream;
  struct EventPool;
  struct Record;

  std::shared_ptr<Record> record_;
};

/// A stream together with the events that it records. One thread at a time may use it.
class FencedStream : Immovable {
 public:
  FencedStream(const std::shared_ptr<Device>& device, std::string_view owner);
  /// `stream` belongs to `device`.
  FencedStream(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream);
  /// Waits for the work that is still queued.
  ~FencedStream();

  /// For a moment's use of someone else's stream. A handle may name another stream next time, so
  /// the fences share a stream with no other; their events are recycled all the same.
  [[nodiscard]] static FencedStream borrow(const std::shared_ptr<Device>& device,
                                           std::unique_ptr<Stream> stream);

  [[nodiscard]] Stream& stream() const noexcept { return *stream_; }

  /// The point after everything enqueued so far.
  [[nodiscard]] Fence mark(Timing timing = Timing::kOff);

  /// Orders later work after `fence`. The host does not wait.
  void wait(const Fence& fence);

 private:
  FencedStream(std::shared_ptr<Fence::EventPool> event_pool, std::unique_ptr<Stream> stream);

  std::shared_ptr<Fence::EventPool> event_pool_;
  std::unique_ptr<Stream> stream_;
  std::weak_ptr<Fence::Record> awaited_;  // The first since the last mark.
};

}  // namespace cudachunk
