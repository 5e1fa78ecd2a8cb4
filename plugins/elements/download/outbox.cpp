#include "plugins/elements/download/outbox.hpp"

#include <thread>
#include <utility>

namespace cudachunk {

using namespace std::chrono_literals;

Outbox::PendingCount::PendingCount(const Placement& placement)
    : release_{nullptr, [count = placement.undelivered](void*) { --*count; }} {
  ++*placement.undelivered;
}

bool Outbox::wait_for_room(std::size_t most) {
  std::unique_lock lock{mutex_};
  taken_.wait(lock, [&] { return interrupt_.raised() || items_.size() < most; });
  return !interrupt_.raised();
}

void Outbox::add(Item item) {
  std::vector<BufferPtr> read;
  {
    const std::scoped_lock lock{mutex_};
    items_.push_back(std::move(item));
    added_.notify_one();  // The taker wakes while the copy is enqueued.
    start_copies(read);
  }
  ++added_count_;
}

// The GPU writes into the processor's last cache, and is several percent faster while all that it
// writes to stays there. So only as many copies start as keep the link busy, and the pinned pool
// gives the next one the block that has just come back.
void Outbox::start_copies(std::vector<BufferPtr>& read) {
  constexpr std::size_t kLeastCopies = 2;
  constexpr std::size_t kAheadBytes = std::size_t{8} << 20;
  std::size_t copies = 0;
  std::size_t bytes = 0;
  for (Item& item : items_) {
    if (item.bytes == 0) continue;
    bytes += item.bytes;
    const bool is_due = ++copies <= kLeastCopies || bytes <= kAheadBytes || !item.may_wait;
    if (!item.source || !is_due) continue;
    Copy copy = start_(item.buffer.get(), *item.source);
    read.push_back(std::exchange(item.buffer, std::move(copy.buffer)));
    item.ready = std::move(copy.ready);
    item.unpin = copy.unpin;
    item.source.reset();
  }
}

// Waking a thread takes longer than a small chunk's trip, so we stay awake while items come in
// quick succession.
void Outbox::wait_for_item(std::unique_lock<std::mutex>& lock) {
  constexpr auto kShortWait = 150us;
  const auto start = Clock::now();
  if (const std::size_t seen = added_count_; last_wait_was_short_) {
    lock.unlock();
    while (added_count_ == seen && Clock::now() - start < kShortWait) std::this_thread::yield();
    lock.lock();
  }
  added_.wait(lock, [&] { return interrupt_.raised() || !items_.empty(); });
  last_wait_was_short_ = Clock::now() - start < kShortWait;
}

std::optional<Outbox::Item> Outbox::take() {
  std::vector<BufferPtr> read;
  std::unique_lock lock{mutex_};
  pushing_ = false;
  if (items_.empty()) {
    taken_.notify_all();
    wait_for_item(lock);
  }
  if (interrupt_.raised()) return std::nullopt;
  start_copies(read);  // If that failed for the adder, the first item must not leave uncopied.

  // The item stays in the box meanwhile, where it counts against the depth.
  const Fence ready = items_.front().ready;
  const std::size_t clearings = clearings_;
  const Urgency urgency = items_.size() == 1 ? Urgency::kSpinFirst : Urgency::kSleep;
  lock.unlock();
  if (!ready.wait(interrupt_, urgency)) return std::nullopt;
  lock.lock();
  if (clearings_ != clearings) return std::nullopt;  // A flush-stop came without its flush-start.

  Item item = std::move(items_.front());
  items_.pop_front();
  item.pending = {};
  pushing_ = true;
  start_copies(read);
  lock.unlock();
  taken_.notify_all();
  return item;
}

bool Outbox::wait_until_pushed() {
  std::unique_lock lock{mutex_};
  taken_.wait(lock, [&] { return interrupt_.raised() || (items_.empty() && !pushing_); });
  return !interrupt_.raised();
}

std::deque<Outbox::Item> Outbox::clear() {
  const std::scoped_lock lock{mutex_};
  pushing_ = false;
  ++clearings_;
  return std::exchange(items_, {});
}

void Outbox::wake() {
  const std::scoped_lock lock{mutex_};
  added_.notify_all();
  taken_.notify_all();
}

}  // namespace cudachunk
