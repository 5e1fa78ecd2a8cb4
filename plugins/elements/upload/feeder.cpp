#include "plugins/elements/upload/feeder.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "plugins/elements/upload/frames.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

// How long a chunk that helpers are staging waits for the streaming thread to come by again.
constexpr Clock::duration kStagedWait = 300us;
// How long a source must be silent before we suspect that it waits for a buffer that we hold.
constexpr Clock::duration kSourceSilence = 500us;
// The second thread has nothing urgent, and each of its wake-ups costs processor time.
constexpr Clock::duration kShortestSleep = 100us;
// Beside a busy streaming thread it has even less to do, and small chunks would slow that one.
constexpr Clock::duration kBusySleep = 300us;

}  // namespace

Feeder::Feeder(UploadSettings settings, std::shared_ptr<Lane> lane, const Interrupt& interrupt,
               Push push)
    : settings_{std::move(settings)},
      max_delay_{settings_.max_delay},
      lane_{std::move(lane)},
      placement_{lane_->device(), static_cast<std::size_t>(settings_.depth)},
      interrupt_{interrupt},
      push_{std::move(push)},
      gatherer_{new_gatherer()} {}

Gatherer Feeder::new_gatherer() const {
  return {intake_.format, settings_.chunk_bytes(intake_.format), placement_.device->backend(),
          allocator()};
}

Clock::duration Feeder::delay(const Format& format) const {
  return is_gathered(format) ? max_delay_ : std::min(max_delay_, kStagedWait);
}

// The streaming thread

void Feeder::set_intake(const Intake& intake, std::shared_ptr<foreign::FrameWriter> frame_writer) {
  const std::scoped_lock lock{send_mutex_, mutex_};
  intake_ = intake;
  uploader_.set_swapped_bytes(*lane_, intake.swapped_bytes);
  uploader_.set_frame_writer(std::move(frame_writer), std::get_if<GstVideoInfo>(&intake_.format));
  start_afresh();
}

void Feeder::start_afresh() {
  gatherer_ = new_gatherer();
  staged_.reset();  // Only if a flush cut the drain short.
  staged_deadline_.reset();
  sending_ = false;
  handed_over_ = false;
  failure_ = nullptr;
}

GstFlowReturn Feeder::feed(BufferPtr buffer) {
  if (is_gathered(intake_.format) && gst_buffer_get_size(buffer.get()) != 0)
    return gather(std::move(buffer));

  const auto input = std::make_shared<Input>(std::move(buffer), placement_.device->backend());
  const std::scoped_lock sending{send_mutex_};
  if (input->size() == 0) {
    const GstFlowReturn flow = send_all();
    return flow == GST_FLOW_OK ? push_(metadata_of(input->buffer())) : flow;
  }
  GstFlowReturn flow = GST_FLOW_OK;
  for (Cut& cut : cut_frame(*input, intake_, settings_.chunk_bytes(intake_.format)))
    flow = send(std::move(cut));
  return flow;
}

GstFlowReturn Feeder::gather(BufferPtr buffer) {
  std::unique_lock lock{mutex_};
  const bool continues = gatherer_.continues(buffer.get());
  if (!continues) {
    const bool restarts = gatherer_.restarts(buffer.get());
    lock.unlock();
    if (drain() == GST_FLOW_FLUSHING) return GST_FLOW_FLUSHING;
    if (restarts) refuse_stray_bytes("A discontinuity followed");
    lock.lock();
  }
  const bool first = !gatherer_.has_unit();
  gatherer_.add(std::move(buffer), continues, Clock::now());
  const bool full = gatherer_.has_chunk();
  // Asking the device costs more than a small buffer does, so only the first of a chunk asks.
  const bool at_once =
      max_delay_ == 0ns || (first && !sends_aside_ && gatherer_.has_unit() && idle());
  // If the second thread falls a whole chunk behind, we wait for it, which is the back-pressure.
  const bool hands_over = sends_aside_ && full && !at_once && !gatherer_.has_two_chunks();
  handed_over_ = hands_over;
  if (!at_once || !gatherer_.has_unit()) wake_task();
  lock.unlock();

  if (!at_once && (!full || hands_over)) return GST_FLOW_OK;
  const std::scoped_lock sending{send_mutex_};
  return at_once ? send_all() : send_chunks();
}

GstFlowReturn Feeder::drain() {
  const std::scoped_lock sending{send_mutex_};
  return send_all();
}

std::string Feeder::stray_bytes() {
  const std::scoped_lock lock{mutex_};
  const std::size_t stray = gatherer_.bytes();
  if (stray == 0 || gatherer_.has_unit()) return "";
  return std::to_string(stray) + (stray == 1 ? " stray byte" : " stray bytes") +
         ", less than one " + unit_name(intake_.format) + " (" +
         std::to_string(unit_bytes(intake_.format)) + " bytes)";
}

void Feeder::refuse_stray_bytes(const char* when) {
  if (const std::string stray = stray_bytes(); !stray.empty())
    throw FormatError{when + (' ' + stray) + ". Check the input's length and type."};
}

void Feeder::discard() {
  const std::scoped_lock lock{send_mutex_, mutex_};
  start_afresh();
}

// Sending

GstFlowReturn Feeder::send_chunks() {
  GstFlowReturn flow = GST_FLOW_OK;
  for (std::unique_lock lock{mutex_}; gatherer_.has_chunk(); lock.lock()) {
    if (interrupt_.raised()) return GST_FLOW_FLUSHING;
    Cut cut = gatherer_.take();
    handed_over_ = false;
    sending_ = true;
    lock.unlock();
    flow = send(std::move(cut));
  }
  return flow;
}

GstFlowReturn Feeder::send_all() {
  if (failure_) std::rethrow_exception(failure_);
  GstFlowReturn flow = GST_FLOW_OK;
  std::unique_lock lock{mutex_};
  // No more than is there now, or the second thread would trail a busy source for ever.
  for (std::size_t left = gatherer_.bytes(); left != 0 && gatherer_.has_unit(); lock.lock()) {
    if (interrupt_.raised()) return GST_FLOW_FLUSHING;
    Cut cut = gatherer_.take();
    left -= std::min(left, cut.size);
    handed_over_ = false;
    sending_ = true;
    lock.unlock();
    flow = send(std::move(cut));
  }
  lock.unlock();
  return staged_ ? send_staged() : flow;
}

// Helpers stage this chunk while we send the one before it, and while the source makes the next.
GstFlowReturn Feeder::send(Cut cut) try {
  if (failure_) std::rethrow_exception(failure_);
  const Clock::time_point deadline = std::min(cut.arrival + max_delay_, Clock::now() + kStagedWait);
  auto staged = uploader_.stage(std::move(cut));
  const bool overlaps = staged->has_help() && max_delay_ != 0ns;
  const GstFlowReturn flow = staged_ ? send_staged() : GST_FLOW_OK;
  if (interrupt_.raised()) return GST_FLOW_FLUSHING;

  std::unique_lock lock{mutex_};
  if (overlaps && !idle()) {
    staged_ = std::move(staged);
    staged_deadline_ = deadline;
    wake_task();
    return flow;
  }
  lock.unlock();
  return upload(std::move(staged));
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

GstFlowReturn Feeder::send_staged() try { return upload(std::move(staged_)); } catch (...) {
  failure_ = std::current_exception();
  throw;
}

GstFlowReturn Feeder::upload(std::unique_ptr<Uploader::Staged> staged) {
  std::unique_lock lock{mutex_};
  sending_ = true;
  staged_deadline_.reset();
  lock.unlock();

  if (!lane_->wait_until(placement_.depth - 1, interrupt_)) return GST_FLOW_FLUSHING;
  auto [chunk, log, holds_input] = uploader_.upload(*lane_, std::move(staged));
  if (!chunk) return GST_FLOW_FLUSHING;
  add_layout_meta(chunk.get(), intake_.format);
  const GstFlowReturn flow = push_(std::move(chunk));

  lock.lock();
  sending_ = false;
  last_sent_ = std::move(log);
  last_sent_at_ = Clock::now();
  // Waking it costs a tenth of a small chunk's trip. The tracer learns of a chunk when it retires.
  if (holds_input || gatherer_.bytes() != 0 || track().watched()) wake_task();
  return flow;
}

// The stage's task, which is the second thread

bool Feeder::idle() const {
  // Without a download, the log still sees the stages that work on our block.
  return !sending_ && !staged_deadline_ && *placement_.undelivered == 0 &&
         (!last_sent_ || last_sent_->idle());
}

std::optional<Clock::time_point> Feeder::deadline() const {
  if (handed_over_) return Clock::time_point{};
  if (staged_deadline_ || !gatherer_.has_unit()) return staged_deadline_;
  return gatherer_.oldest() + max_delay_;
}

bool Feeder::overdue() const {
  const auto due = deadline();
  return due && (Clock::now() >= *due || idle());
}

// Whether the streaming thread will soon send the data anyway: small buffers are coming in quick
// succession, or the download is full and so nothing is in a hurry.
bool Feeder::busy(Clock::time_point now) const {
  return (gatherer_.has_unit() && now - gatherer_.newest() < 20us &&
          gatherer_.newest() != gatherer_.oldest()) ||
         std::cmp_greater_equal(placement_.undelivered->load() + 1,
                                std::max<std::size_t>(placement_.depth, 3));
}

// Tells the task that there is something to watch. It is woken only if it has no timer running, or
// one that ends after the next deadline.
void Feeder::wake_task() {
  const auto due = deadline();
  if (std::exchange(task_has_work_, true) && (!due || *due >= sleep_end_)) return;
  sleep_end_ = {};
  changed_.notify_one();
}

void Feeder::wake() {
  const std::scoped_lock lock{mutex_};
  changed_.notify_one();
}

void Feeder::run_task_once() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return task_has_work_ || interrupt_.raised(); });
  const Clock::time_point sent_at = last_sent_at_;
  const Clock::time_point now = Clock::now();
  sleep_end_ = std::min(
      now + std::max(poll_interval(now - sent_at), busy(now) ? kBusySleep : kShortestSleep),
      deadline().value_or(Clock::time_point::max()));
  changed_.wait_until(lock, Clock::time_point{sleep_end_},
                      [&] { return sleep_end_ <= now || interrupt_.raised(); });
  sleep_end_ = {};
  if (interrupt_.raised()) return;
  lock.unlock();

  const bool finished = lane_->retire() == 0;
  lock.lock();
  if (overdue()) {
    lock.unlock();
    const std::scoped_lock sending{send_mutex_};
    lock.lock();
    if (!overdue()) return;  // The streaming thread sent it while we waited for our turn.
    const auto send_rest = staged_deadline_ ? &Feeder::send_staged : &Feeder::send_all;
    const auto send_due = handed_over_ ? &Feeder::send_chunks : send_rest;
    lock.unlock();
    (this->*send_due)();
  } else if (deadline()) {
    return;
  } else if (gatherer_.borrows()) {
    if (Clock::now() - gatherer_.newest() >= kSourceSilence) gatherer_.stop_borrowing();
  } else if (finished && last_sent_at_ == sent_at) {
    task_has_work_ = false;
  }
}

}  // namespace cudachunk
