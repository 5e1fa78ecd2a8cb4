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
  {
    const std::scoped_lock lock{mutex_};
    items_.push_back(std::move(item));
  }
  ++added_count_;
  added_.notify_one();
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
  std::unique_lock lock{mutex_};
  pushing_ = false;
  if (items_.empty()) {
    taken_.notify_all();
    wait_for_item(lock);
  }
  if (interrupt_.raised()) return std::nullopt;

  // The item stays in the box meanwhile, where it counts against the depth.
  const Fence ready = items_.front().ready;
  const Urgency urgency = items_.size() == 1 ? Urgency::kSpinFirst : Urgency::kSleep;
  lock.unlock();
  if (!ready.wait(interrupt_, urgency)) return std::nullopt;
  lock.lock();
  if (items_.empty()) return std::nullopt;  // A flush-stop came without its flush-start.

  Item item = std::move(items_.front());
  items_.pop_front();
  item.pending = {};
  pushing_ = true;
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
  return std::exchange(items_, {});
}

void Outbox::wake() {
  const std::scoped_lock lock{mutex_};
  added_.notify_all();
  taken_.notify_all();
}

}  // namespace cudachunk
