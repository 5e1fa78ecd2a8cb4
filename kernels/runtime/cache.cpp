#include "kernels/runtime/cache.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

namespace cudachunk {

Cache& Cache::shared() {
  // Never destroyed: static destructors run too late to call CUDA.
  static Cache& cache = *[] {
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { shared().mutex_.unlock(); };
    pthread_atfork([] { shared().mutex_.lock(); }, unlock, unlock);
    return new Cache{std::size_t{256} << 20, 256};
  }();
  return cache;
}

std::shared_ptr<void> Cache::lend_any(std::string key, const std::function<Item()>& make) {
  const std::shared_ptr<Entries> loan{new Entries, [this](Entries* returned) {
                                        give_back(*returned);
                                        delete returned;
                                      }};
  {
    const std::scoped_lock lock{mutex_};
    if (const auto found = std::ranges::find(idle_, key, &Entry::key); found != idle_.end()) {
      bytes_ -= found->item.bytes;
      loan->splice(loan->end(), idle_, found);
    }
  }
  if (loan->empty()) loan->push_back({std::move(key), make()});
  return {loan, loan->front().item.thing.get()};
}

// What is to be destroyed is left in `returned`.
void Cache::give_back(Entries& returned) noexcept {
  if (returned.empty() || returned.front().item.bytes > most_bytes_) return;
  const std::scoped_lock lock{mutex_};
  bytes_ += returned.front().item.bytes;
  idle_.splice(idle_.begin(), returned);
  while (bytes_ > most_bytes_ || idle_.size() > most_items_) {
    bytes_ -= idle_.back().item.bytes;
    returned.splice(returned.end(), idle_, std::prev(idle_.end()));
  }
}

std::size_t Cache::clear() noexcept {
  Entries destroyed;
  const std::scoped_lock lock{mutex_};
  destroyed.swap(idle_);
  return std::exchange(bytes_, 0);
}

}  // namespace cudachunk
