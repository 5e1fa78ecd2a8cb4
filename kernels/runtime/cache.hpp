#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// Keeps things that are slow to make, such as blocks of memory and cuFFT's plans, for their next
/// user. Each has one user at a time. Past either bound, what has been idle longest is destroyed.
/// Thread-safe. It must outlive what it lends.
class Cache : Immovable {
 public:
  struct Item {
    std::shared_ptr<void> thing;
    std::size_t bytes = 0;  ///< That it takes, of any kind of memory.
  };

  Cache(std::size_t most_bytes, std::size_t most_items)
      : most_bytes_{most_bytes}, most_items_{most_items} {}

  /// The process's, of 256 MiB and 256 items.
  [[nodiscard]] static Cache& shared();

  /// An idle thing with this key, or else a new one. The key must tell all about it, its type too.
  /// It comes back when its last owner lets go, and no work on a device may still use it by then.
  template <class T>
  [[nodiscard]] std::shared_ptr<T> lend(std::string key, const std::function<Item()>& make) {
    return std::static_pointer_cast<T>(lend_any(std::move(key), make));
  }

  /// Destroys all that is idle, and returns its bytes.
  std::size_t clear() noexcept;

 private:
  struct Entry {
    std::string key;
    Item item;
  };
  // Entries move between lists, so that giving one back cannot fail, and so that they are destroyed
  // outside the lock.
  using Entries = std::list<Entry>;

  std::shared_ptr<void> lend_any(std::string key, const std::function<Item()>& make);
  void give_back(Entries& returned) noexcept;

  const std::size_t most_bytes_;
  const std::size_t most_items_;
  std::mutex mutex_;  // Guards the next two.
  Entries idle_;      // The latest to come back is first.
  std::size_t bytes_ = 0;
};

}  // namespace cudachunk
