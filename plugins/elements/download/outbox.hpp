#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/elements/download/video_output.hpp"
#include "plugins/gobject/owned.hpp"
#include "plugins/memory/device_input.hpp"

namespace cudachunk {

/// Buffers whose copies are under way or wait for their turn, and the events between them, in
/// stream order. One thread adds and one takes. Every wait ends when the interrupt is raised and
/// wake() called.
class Outbox : Immovable {
 public:
  /// Counts a chunk as undelivered for as long as it lives.
  class PendingCount {
   public:
    PendingCount() = default;
    explicit PendingCount(const Placement& placement);

   private:
    std::shared_ptr<void> release_;
  };

  /// A copy to the host that has been enqueued.
  struct Copy {
    BufferPtr buffer;
    Fence ready;
    bool unpin;  ///< The buffer is to leave as a copy in ordinary memory.
  };
  /// Called from either thread, one at a time.
  using Start = std::function<Copy(GstBuffer*, const Operand&)>;

  /// A buffer or an event.
  struct Item {
    BufferPtr buffer;
    EventPtr event;
    std::optional<Operand> source;  ///< The buffer's chunk, until its copy starts.
    std::size_t bytes = 0;          ///< Of that chunk.
    bool may_wait = false;          ///< Otherwise the copy starts before add() returns.
    Fence ready;
    bool unpin = false;
    std::optional<VideoOutput> video;  ///< If the buffer is to leave as frames.
    PendingCount pending;              ///< Given up when the item is taken.
  };

  Outbox(const Interrupt& interrupt, Start start)
      : interrupt_{interrupt}, start_{std::move(start)} {}

  /// Blocks until fewer than `most` items wait; false if interrupted.
  [[nodiscard]] bool wait_for_room(std::size_t most);
  void add(Item item);

  /// Blocks until the first item is ready, and takes it; empty if interrupted.
  /// The next call says that it has been pushed.
  [[nodiscard]] std::optional<Item> take();

  /// Blocks until everything has been pushed; false if interrupted.
  [[nodiscard]] bool wait_until_pushed();

  [[nodiscard]] std::deque<Item> clear();
  void wake();

 private:
  void wait_for_item(std::unique_lock<std::mutex>& lock);
  // Needs the lock. The device buffers go to `read`, to be let go without it.
  void start_copies(std::vector<BufferPtr>& read);

  const Interrupt& interrupt_;
  const Start start_;
  bool last_wait_was_short_ = false;  // The taker's own: its last wait for an item was short.
  std::atomic<std::size_t> added_count_{0};
  std::mutex mutex_;  // Guards all below.
  std::condition_variable added_;
  std::condition_variable taken_;
  std::deque<Item> items_;
  std::size_t clearings_ = 0;
  bool pushing_ = false;
};

}  // namespace cudachunk
