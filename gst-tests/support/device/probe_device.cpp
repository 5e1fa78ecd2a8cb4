#include "gst-tests/support/device/probe_device.hpp"

#include <atomic>

#include "gst-tests/support/device/stall.hpp"

namespace cudachunk::test {

class ProbeDevice::ProbeEvent final : public Event {
 public:
  ProbeEvent(ProbeDevice& probe, Timing timing)
      : probe_{probe}, real_{probe.real_->make_event(timing)} {
    ++probe_.live_handles_;
  }
  ~ProbeEvent() override { --probe_.live_handles_; }

  static Event& real(const Event& event) { return *static_cast<const ProbeEvent&>(event).real_; }

  [[nodiscard]] bool reached() const override {
    const bool reached = real_->reached();
    if (reached) probe_.note(Call::kQuery);  // The other answers depend on timing.
    return reached;
  }
  [[nodiscard]] std::chrono::nanoseconds since(const Event& earlier) const override {
    probe_.note(Call::kElapsed);
    return real_->since(real(earlier));
  }

 private:
  ProbeDevice& probe_;
  std::unique_ptr<Event> real_;
};

class ProbeDevice::ProbeStream final : public Stream {
 public:
  ProbeStream(ProbeDevice& probe, std::string_view name, std::unique_ptr<Stream> real)
      : probe_{probe}, name_{name}, real_{std::move(real)} {
    ++probe_.live_handles_;
  }
  ~ProbeStream() override { --probe_.live_handles_; }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    probe_.note(Call::kCopy);
    probe_.stall_if_asked(name_, *real_);
    real_->copy(to, from, bytes);
  }
  void copy(const RowCopy& rectangle) override {
    probe_.note(Call::kCopy);
    probe_.stall_if_asked(name_, *real_);
    real_->copy(rectangle);
  }
  void zero(std::byte* to, std::size_t bytes) override { real_->zero(to, bytes); }
  void launch(Kernel kernel) override {
    probe_.note(Call::kLaunch);
    if (kernel.host) probe_.stall_if_asked(name_, *real_);  // Not when it only loads kernels.
    real_->launch(std::move(kernel));
  }
  void record(Event& event) override {
    probe_.note(Call::kRecord);
    real_->record(ProbeEvent::real(event));
  }
  void wait(const Event& event) override {
    probe_.note(Call::kWait);
    real_->wait(ProbeEvent::real(event));
  }
  void finish() noexcept override { real_->finish(); }

 private:
  ProbeDevice& probe_;
  std::string name_;
  std::unique_ptr<Stream> real_;
};

ProbeDevice::ProbeDevice(std::shared_ptr<Device> real)
    : real_{std::move(real)}, released_{new(real_->allocate(Space::kPinned, sizeof(int))) int{0}} {}

ProbeDevice::~ProbeDevice() {
  real_->release(Space::kPinned, reinterpret_cast<std::byte*>(released_));
}

void ProbeDevice::delay(const std::string& stream, std::chrono::nanoseconds duration) {
  const std::scoped_lock lock{mutex_};
  delays_[stream] = duration;
}

void ProbeDevice::release() { std::atomic_ref{* released_} = 1; }

void ProbeDevice::jitter(unsigned seed, std::chrono::nanoseconds longest) {
  const std::scoped_lock lock{mutex_};
  random_.seed(seed);
  jitter_ = longest;
}

void ProbeDevice::stall_if_asked(const std::string& name, Stream& stream) {
  std::unique_lock lock{mutex_};
  auto duration = delays_[name];
  if (random_() % 3 == 0) duration += jitter_ * (random_() % 100) / 100;
  lock.unlock();
  if (duration.count() != 0) stall(stream, duration, released_);
}

void ProbeDevice::fail(Call call, std::size_t index) {
  const std::scoped_lock lock{mutex_};
  failures_[call] = index;
}

bool ProbeDevice::has_failed() const {
  const std::scoped_lock lock{mutex_};
  return has_failed_;
}

void ProbeDevice::limit(Space space, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  limits_[space] = bytes;
}

void ProbeDevice::note(Call call) {
  const std::scoped_lock lock{mutex_};
  const std::size_t index = counts_[call]++;
  if (failures_.contains(call) && failures_[call] == index) {
    has_failed_ = true;
    throw DeviceError{"Injected failure"};
  }
}

std::size_t ProbeDevice::count(Call call) const {
  const std::scoped_lock lock{mutex_};
  return counts_.contains(call) ? counts_.at(call) : 0;
}

ProbeDevice::Usage ProbeDevice::usage(Space space) const {
  const std::scoped_lock lock{mutex_};
  return usage_.contains(space) ? usage_.at(space) : Usage{};
}

std::unique_ptr<Stream> ProbeDevice::make_stream(std::string_view owner) {
  note(Call::kMakeStream);
  return std::make_unique<ProbeStream>(*this, owner, real_->make_stream(owner));
}

std::unique_ptr<Stream> ProbeDevice::make_lasting_stream(std::string_view owner) {
  return std::make_unique<ProbeStream>(*this, owner, real_->make_lasting_stream(owner));
}

std::unique_ptr<Stream> ProbeDevice::borrow_stream(CUstream_st* handle) {
  return std::make_unique<ProbeStream>(*this, "borrowed", real_->borrow_stream(handle));
}

std::unique_ptr<Event> ProbeDevice::make_event(Timing timing) {
  note(Call::kMakeEvent);
  return std::make_unique<ProbeEvent>(*this, timing);
}

std::byte* ProbeDevice::allocate(Space space, std::size_t bytes) {
  note(Call::kAllocate);
  const std::scoped_lock lock{mutex_};
  Usage& usage = usage_[space];
  if (limits_.contains(space) && usage.now + bytes > limits_[space])
    throw OutOfMemory{space, bytes};
  std::byte* data = real_->allocate(space, bytes);
  usage.now += sizes_[data] = bytes;
  usage.peak = std::max(usage.peak, usage.now);
  return data;
}

void ProbeDevice::release(Space space, std::byte* data) noexcept {
  if (on_release) on_release();
  {
    const std::scoped_lock lock{mutex_};
    usage_[space].now -= sizes_.extract(data).mapped();
  }
  real_->release(space, data);
}

void ProbeDevice::copy_now(std::byte* to, const std::byte* from, std::size_t bytes) {
  note(Call::kCopyNow);
  real_->copy_now(to, from, bytes);
}

}  // namespace cudachunk::test
