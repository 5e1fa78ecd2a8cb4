#include "kernels/runtime/fence.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace cudachunk {

using namespace std::chrono_literals;

namespace {

// Linux may lengthen a thread's sleeps by 50 us, which is most of a chunk's time on the link.
class PreciseSleeps : Immovable {
 public:
  PreciseSleeps() { prctl(PR_SET_TIMERSLACK, 1000UL); }
  ~PreciseSleeps() { prctl(PR_SET_TIMERSLACK, earlier_); }

 private:
  long earlier_ = prctl(PR_GET_TIMERSLACK);
};

}  // namespace

// The idle events of one stream. Its address also identifies that stream, unless it is `mixed`.
struct Fence::EventPool {
  std::unique_ptr<Event> take(Timing timing) {
    const std::scoped_lock lock{mutex};
    auto& idle = events(timing);
    if (idle.empty()) return device->make_event(timing);
    auto event = std::move(idle.back());
    idle.pop_back();
    return event;
  }

  std::vector<std::unique_ptr<Event>>& events(Timing timing) {
    return timing == Timing::kOn ? timed : untimed;
  }

  std::shared_ptr<Device> device;
  bool mixed = false;  // It serves every borrowed stream of the device.
  std::mutex mutex;
  std::vector<std::unique_ptr<Event>> timed;
  std::vector<std::unique_ptr<Event>> untimed;
};

struct Fence::Record : Immovable {
  Record(std::shared_ptr<EventPool> from, Timing kind)
      : event_pool{std::move(from)}, timing{kind}, event{event_pool->take(kind)} {}

  // The event may still be pending: recording it again leaves queued waits alone.
  ~Record() {
    const std::scoped_lock lock{event_pool->mutex};
    event_pool->events(timing).push_back(std::move(event));
  }

  std::shared_ptr<EventPool> event_pool;
  Timing timing;
  std::unique_ptr<Event> event;
  std::atomic<bool> reached{false};  // Saves a driver call once known.
  std::weak_ptr<Record> awaited;     // The stream waited for it before this event.
};

Clock::duration poll_interval(Clock::duration waited) noexcept {
  // Oversleeping by an eighth keeps short waits prompt and long ones nearly free.
  return std::clamp<Clock::duration>(waited / 8, 50us, 2ms);
}

bool Fence::reached() const {
  if (!record_ || record_->reached) return true;
  if (!record_->event->reached()) return false;
  // The driver takes microseconds to confirm an event, so one answer serves a chunk's whole chain.
  for (auto known = record_; known && !known->reached.exchange(true);)
    known = known->awaited.lock();
  return true;
}

bool Fence::wait(const Interrupt& interrupt, Urgency urgency) const {
  // About what a small chunk's round trip takes, and what a sleep and its wake-up would add.
  constexpr auto kSpin = 60us;
  const auto start = Clock::now();
  std::optional<PreciseSleeps> precise;
  while (!reached()) {
    const auto waited = Clock::now() - start;
    if (urgency == Urgency::kSpinFirst && waited < kSpin) {
      // Asking without a pause would keep the driver's lock from the thread that enqueues.
      for (const auto until = Clock::now() + 2us; Clock::now() < until;) std::this_thread::yield();
      continue;
    }
    if (!precise) precise.emplace();
    if (!interrupt.sleep_for(poll_interval(waited))) return false;
  }
  return true;
}

void Fence::wait() const { static_cast<void>(wait(Interrupt{}, Urgency::kSpinFirst)); }

std::chrono::nanoseconds Fence::since(const Fence& earlier) const {
  return record_->event->since(*earlier.record_->event);
}

bool Fence::shares_stream_with(const Fence& other) const noexcept {
  return record_ && other.record_ && record_->event_pool == other.record_->event_pool &&
         !record_->event_pool->mixed;
}

FencedStream::FencedStream(const std::shared_ptr<Device>& device, std::string_view owner)
    : FencedStream{device, device->make_stream(owner)} {}

FencedStream::FencedStream(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream)
    : event_pool_{std::make_shared<Fence::EventPool>()}, stream_{std::move(stream)} {
  event_pool_->device = std::move(device);
}

FencedStream::FencedStream(std::shared_ptr<Fence::EventPool> event_pool,
                           std::unique_ptr<Stream> stream)
    : event_pool_{std::move(event_pool)}, stream_{std::move(stream)} {}

FencedStream::~FencedStream() { stream_->finish(); }

FencedStream FencedStream::borrow(const std::shared_ptr<Device>& device,
                                  std::unique_ptr<Stream> stream) {
  static std::mutex mutex;
  // Never destroyed, as callers may come during the exit. The fences keep their pool alive.
  static auto& known = *new std::map<const Device*, std::weak_ptr<Fence::EventPool>>;
  const std::scoped_lock lock{mutex};
  auto event_pool = known[device.get()].lock();
  if (!event_pool) {
    known[device.get()] = event_pool = std::make_shared<Fence::EventPool>();
    event_pool->device = device;
    event_pool->mixed = true;
  }
  return {std::move(event_pool), std::move(stream)};
}

Fence FencedStream::mark(Timing timing) {
  Fence fence;
  fence.record_ = std::make_shared<Fence::Record>(event_pool_, timing);
  fence.record_->awaited = std::exchange(awaited_, {});
  stream_->record(*fence.record_->event);
  return fence;
}

void FencedStream::wait(const Fence& fence) {
  const auto& record = fence.record_;
  if (!record || record->reached) return;
  if (record->event_pool != event_pool_ || event_pool_->mixed) stream_->wait(*record->event);
  if (awaited_.expired()) awaited_ = record;
}

}  // namespace cudachunk
