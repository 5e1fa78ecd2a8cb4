#include "plugins/python/calls.hpp"

#include <thread>
#include <utility>

namespace cudachunk::python {
namespace {

// At the speed of the link a chunk comes about this often, and waking the other thread twice would
// add a quarter to a short function's time.
constexpr std::chrono::microseconds kSpin{200};

}  // namespace

template <class Condition>
void Calls::wait(std::unique_lock<std::mutex>& lock, Condition condition) {
  if (condition()) return;
  const std::uint64_t seen = changes_;
  lock.unlock();
  for (const auto end = Clock::now() + kSpin; changes_ == seen && Clock::now() < end;)
    std::this_thread::yield();
  lock.lock();
  changed_.wait(lock, condition);
}

void Calls::notify() {
  ++changes_;
  changed_.notify_all();
}

std::optional<Answer> Calls::call(Call call, const Interrupt& interrupt) {
  std::unique_lock lock{mutex_};
  call_ = std::move(call);
  notify();
  wait(lock, [&] { return answer_ || interrupt.raised(); });
  is_awaited_ = false;
  const auto untaken = std::exchange(call_, std::nullopt);
  auto answer = std::exchange(answer_, std::nullopt);
  lock.unlock();  // Letting go of memory runs its owner's code.
  return answer;
}

void Calls::wake() {
  const std::scoped_lock lock{mutex_};
  notify();
}

std::optional<Call> Calls::next() {
  std::unique_lock lock{mutex_};
  wait(lock, [&] { return call_ || closed_; });
  is_awaited_ = call_.has_value();
  return std::exchange(call_, std::nullopt);
}

void Calls::answer(Answer answer) {
  const std::scoped_lock lock{mutex_};
  if (is_awaited_) answer_ = std::move(answer);
  notify();
}

std::shared_ptr<const void> Calls::make_owner(const void* data, std::function<void()> release) {
  return {data, [calls = weak_from_this(), release = std::move(release)](const void*) {
            if (const auto self = calls.lock()) {
              const std::scoped_lock lock{self->mutex_};
              if (!self->closed_) {
                self->unused_.push_back(release);
                return;
              }
            }
            release();
          }};
}

void Calls::release_unused() {
  std::unique_lock lock{mutex_};
  const auto unused = std::exchange(unused_, {});
  lock.unlock();
  for (const auto& release : unused) release();
}

void Calls::close() {
  {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    notify();
  }
  release_unused();
}

}  // namespace cudachunk::python
