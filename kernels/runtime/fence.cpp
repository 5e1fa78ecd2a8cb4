#include "kernels/runtime/fence.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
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
struct Fence::Spares {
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
  bool mixed = false;  // It serves every visit to a stranger's stream.
  std::mutex mutex;
  std::vector<std::unique_ptr<Event>> timed;
  std::vector<std::unique_ptr<Event>> untimed;
};

struct Fence::Record : Immovable {
  Record(std::shared_ptr<Spares> from, Timing kind)
      : spares{std::move(from)}, timing{kind}, event{spares->take(kind)} {}

  // The event may still be pending: recording it again leaves queued waits alone.
  ~Record() {
    const std::scoped_lock lock{spares->mutex};
    spares->events(timing).push_back(std::move(event));
  }

  std::shared_ptr<Spares> spares;
  Timing timing;
  std::unique_ptr<Event> event;
  std::atomic<bool> reached{false};  // Saves a driver call once known.
};

Clock::duration nap_after(Clock::duration waited) noexcept {
  // Oversleeping by an eighth keeps short waits prompt and long ones nearly free.
  return std::clamp<Clock::duration>(waited / 8, 50us, 2ms);
}

bool Fence::reached() const {
  if (!record_ || record_->reached) return true;
  if (!record_->event->reached()) return false;
  record_->reached = true;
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
    if (!interrupt.sleep_for(nap_after(waited))) return false;
  }
  return true;
}

void Fence::wait() const { static_cast<void>(wait(Interrupt{}, Urgency::kSpinFirst)); }

std::chrono::nanoseconds Fence::since(const Fence& earlier) const {
  return record_->event->since(*earlier.record_->event);
}

bool Fence::shares_stream_with(const Fence& other) const noexcept {
  return record_ && other.record_ && record_->spares == other.record_->spares &&
         !record_->spares->mixed;
}

FencedStream::FencedStream(const std::shared_ptr<Device>& device, std::string_view owner)
    : FencedStream{device, device->make_stream(owner)} {}

FencedStream::FencedStream(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream)
    : spares_{std::make_shared<Fence::Spares>()}, stream_{std::move(stream)} {
  spares_->device = std::move(device);
}

FencedStream::FencedStream(std::shared_ptr<Fence::Spares> spares, std::unique_ptr<Stream> stream)
    : spares_{std::move(spares)}, stream_{std::move(stream)} {}

FencedStream::~FencedStream() { stream_->finish(); }

FencedStream FencedStream::visit(const std::shared_ptr<Device>& device,
                                 std::unique_ptr<Stream> stream) {
  static std::mutex mutex;
  // Never destroyed, as visits may come during the exit. The fences keep their spares alive.
  static auto& known = *new std::map<const Device*, std::weak_ptr<Fence::Spares>>;
  const std::scoped_lock lock{mutex};
  auto spares = known[device.get()].lock();
  if (!spares) {
    known[device.get()] = spares = std::make_shared<Fence::Spares>();
    spares->device = device;
    spares->mixed = true;
  }
  return {std::move(spares), std::move(stream)};
}

Fence FencedStream::mark(Timing timing) {
  Fence fence;
  fence.record_ = std::make_shared<Fence::Record>(spares_, timing);
  stream_->record(*fence.record_->event);
  return fence;
}

void FencedStream::wait(const Fence& fence) {
  const auto& record = fence.record_;
  if (!record || record->reached) return;
  if (record->spares != spares_ || spares_->mixed) stream_->wait(*record->event);
}

}  // namespace cudachunk
