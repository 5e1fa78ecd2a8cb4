#include "plugins/elements/filesrc/read_ahead.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "kernels/formats/store/batch.hpp"
#include "kernels/runtime/host/processors.hpp"

namespace cudachunk {
namespace {

// With the chunks in flight, this stays within what the pinned allocator lends.
constexpr std::size_t kAheadBytes = std::size_t{64} << 20;
constexpr std::size_t kMostAhead = 64;

struct Outcome {
  template <std::invocable Body>
  [[nodiscard]] static Outcome of(Body body) try {
    body();
    return {};
  } catch (const store::BadChunk& error) {
    return {std::current_exception(), error.good_bytes};
  } catch (...) {
    return {std::current_exception(), 0};
  }

  std::exception_ptr failure;
  std::uint64_t good_bytes = UINT64_MAX;
};

}  // namespace

struct ReadAhead::Planned {
  std::unique_ptr<Read> read;
  std::uint64_t offset = 0;
  std::size_t claimed = 0;  // Parts, as is the next.
  std::size_t filled = 0;
  bool is_ready = false;
  Outcome outcome;  // Of the part that spoils the most.
};

ReadAhead::ReadAhead(Samples& samples, int threads, std::size_t item_bytes)
    : samples_{samples},
      item_bytes_{item_bytes},
      most_threads_{static_cast<std::size_t>(threads)} {}

ReadAhead::~ReadAhead() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  added_.notify_all();
}

void ReadAhead::set_interrupted(bool interrupted) {
  const std::scoped_lock lock{mutex_};
  interrupted_ = interrupted;
  filled_.notify_all();
}

// Pinning a buffer takes longer than reading it. So the read-ahead grows only while the taker would
// otherwise wait, and keeps the length that it has reached.
bool ReadAhead::wants_more() {
  if (planned_.empty()) return true;
  const Read& last = *planned_.back()->read;
  if (planned_.size() >= std::min(std::max(kAheadBytes / last.size, last.least_ahead), kMostAhead))
    return false;
  if (planned_.size() < ahead_) return true;
  const std::scoped_lock lock{mutex_};
  if (planned_.front()->is_ready) return false;
  ++ahead_;
  return true;
}

void ReadAhead::plan_next(GstAllocator* allocator) {
  const auto next =
      std::make_shared<Planned>(Planned{samples_.plan(unplanned_, allocator), unplanned_.first});
  planned_.push_back(next);
  unplanned_.first += next->read->size;
  const std::scoped_lock lock{mutex_};
  unclaimed_.push_back(next);
  for (std::size_t part = 0; part < std::min(next->read->parts, most_threads_); ++part) {
    if (threads_.size() < most_threads_) threads_.emplace_back([this] { work(); });
    added_.notify_one();
  }
}

BufferPtr ReadAhead::take(kernels::Interval rest, GstAllocator* allocator) {
  if (planned_.empty() || planned_.front()->offset != rest.first || unplanned_.end != rest.end) {
    // Parts that are being read keep their buffer until they end.
    const std::scoped_lock lock{mutex_};
    unclaimed_.clear();
    planned_.clear();
    unplanned_ = rest;
  }
  try {
    while (!unplanned_.empty() && wants_more()) plan_next(allocator);
  } catch (const UserError&) {
    if (planned_.empty()) throw;  // Otherwise it is met again, after the buffers before it.
  }

  const std::shared_ptr<Planned> next = planned_.front();
  std::unique_lock lock{mutex_};
  filled_.wait(lock, [&] { return next->is_ready || interrupted_; });
  if (interrupted_) return nullptr;
  lock.unlock();
  planned_.pop_front();
  const std::unique_ptr<Read> read = std::move(next->read);
  const auto& [failure, good_bytes] = next->outcome;
  if (!failure) return read->finish();

  // The next call asks for the rest, which is read again and then fails at its start.
  const std::uint64_t end = (rest.first + good_bytes) / item_bytes_ * item_bytes_;
  if (end <= rest.first) std::rethrow_exception(failure);
  BufferPtr buffer = read->finish();
  gst_buffer_set_size(buffer.get(), static_cast<gssize>(end - rest.first));
  return buffer;
}

void ReadAhead::work() {
  pthread_setname_np(pthread_self(), "cudachunk-read");
  use_process_scheduling();
  for (std::unique_lock lock{mutex_};;) {
    added_.wait(lock, [&] { return !unclaimed_.empty() || stopping_; });
    if (stopping_) return;
    const std::shared_ptr<Planned> planned = unclaimed_.front();
    Read& read = *planned->read;
    const std::size_t part = planned->claimed++;
    if (planned->claimed == read.parts) unclaimed_.pop_front();
    lock.unlock();

    Outcome outcome = Outcome::of([&] { read.fill(part); });
    lock.lock();
    if (outcome.good_bytes < planned->outcome.good_bytes) planned->outcome = std::move(outcome);
    if (++planned->filled != read.parts) continue;
    if (!planned->outcome.failure) {
      lock.unlock();
      planned->outcome = Outcome::of([&] { read.complete(); });
      lock.lock();
    }
    planned->is_ready = true;
    filled_.notify_all();
  }
}

}  // namespace cudachunk
