#include "plugins/download/outbox.hpp"

#include <utility>

namespace cudachunk {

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
  added_.notify_one();
}

std::optional<Outbox::Item> Outbox::take() {
  std::unique_lock lock{mutex_};
  delivering_ = false;
  if (items_.empty()) taken_.notify_all();
  added_.wait(lock, [&] { return interrupt_.raised() || !items_.empty(); });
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
  delivering_ = true;
  lock.unlock();
  taken_.notify_all();
  return item;
}

bool Outbox::wait_until_delivered() {
  std::unique_lock lock{mutex_};
  taken_.wait(lock, [&] { return interrupt_.raised() || (items_.empty() && !delivering_); });
  return !interrupt_.raised();
}

std::deque<Outbox::Item> Outbox::clear() {
  const std::scoped_lock lock{mutex_};
  delivering_ = false;
  return std::exchange(items_, {});
}

void Outbox::wake() {
  const std::scoped_lock lock{mutex_};
  added_.notify_all();
  taken_.notify_all();
}

}  // namespace cudachunk
