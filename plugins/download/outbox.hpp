#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "kernels/runtime/fence.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk {

/// Buffers whose copies are under way, and the events between them, in stream order.
/// One thread adds and one takes. Every wait ends when the interrupt is raised and wake() called.
class Outbox : Immovable {
 public:
  /// A buffer or an event.
  struct Item {
    BufferPtr buffer;
    EventPtr event;
    Fence ready;
    bool unpin = false;  ///< The buffer is to leave as a copy in ordinary memory.
  };

  explicit Outbox(const Interrupt& interrupt) : interrupt_{interrupt} {}

  /// Blocks until fewer than `most` items wait; false if interrupted.
  [[nodiscard]] bool wait_for_room(std::size_t most);
  void add(Item item);

  /// Blocks until the first item is ready, and takes it; empty if interrupted.
  /// The item counts as undelivered until the next call.
  [[nodiscard]] std::optional<Item> take();

  /// Blocks until everything has been delivered; false if interrupted.
  [[nodiscard]] bool wait_until_delivered();

  [[nodiscard]] std::deque<Item> clear();
  void wake();

 private:
  const Interrupt& interrupt_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable added_;
  std::condition_variable taken_;
  std::deque<Item> items_;
  bool delivering_ = false;
};

}  // namespace cudachunk
