#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>

#include "kernels/runtime/access_log.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk {

inline constexpr int kDefaultDepth = 4;
/// No block of a pool is smaller.
inline constexpr std::size_t kLeastBlockBytes = std::size_t{64} << 10;

/// Where a stream of chunks runs. The first stage chooses; the others learn it from each block.
struct Placement {
  bool operator==(const Placement&) const = default;

  std::shared_ptr<Device> device;
  std::size_t depth = 1;  ///< Chunks in flight per stage.
  /// How many of the stream's chunks are being downloaded, or wait for their turn to leave.
  std::shared_ptr<std::atomic<int>> undelivered = std::make_shared<std::atomic<int>>(0);
};

/// One allocation.
///
/// A device block may be let go while work on it is queued: its log orders the next user. The
/// host writes to pinned blocks without asking, so they must be held until their copy has ended.
class Block : Immovable {
 public:
  Block(Placement placement, Space space, std::size_t capacity);
  /// Device memory that is not ours to free. `owner` is let go after the logged accesses.
  Block(Placement placement, std::span<std::byte> memory, std::shared_ptr<const void> owner);
  /// Waits for the logged accesses.
  ~Block();

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] const Placement& placement() const noexcept { return placement_; }
  [[nodiscard]] bool is_borrowed() const noexcept { return owner_ != nullptr; }
  /// Shared, so that one can watch the work without keeping the block from its pool.
  [[nodiscard]] const std::shared_ptr<AccessLog>& log() const noexcept { return log_; }

  /// An application may be the last to hold it. If its pool is gone by then, the watcher frees it,
  /// because freeing waits.
  void mark_exported() noexcept { exported_ = true; }
  [[nodiscard]] bool is_exported() const noexcept { return exported_; }

 private:
  friend class BlockPool;

  std::atomic<bool> exported_{false};
  Placement placement_;
  Space space_;
  std::size_t capacity_;
  std::shared_ptr<AccessLog> log_ = std::make_shared<AccessLog>();
  std::byte* data_;
  std::shared_ptr<const void> owner_;
};

using BlockPtr = std::shared_ptr<Block>;

/// Recycles blocks, so that a steady stream allocates nothing. Thread-safe.
///
/// It grows rather than waits, so a consumer that keeps buffers cannot starve its producer.
/// Blocks may outlive the pool.
class BlockPool : Immovable {
 public:
  BlockPool(Placement placement, Space space);

  [[nodiscard]] const Placement& placement() const noexcept { return placement_; }

  /// A block of at least `bytes`, which comes back when its last owner lets go.
  [[nodiscard]] BlockPtr acquire(std::size_t bytes) { return acquire(bytes, placement_); }
  /// The same for another stream of chunks on the pool's device, as when a funnel merges two.
  [[nodiscard]] BlockPtr acquire(std::size_t bytes, const Placement& placement);

  /// A device block from the pool of `sibling`, or one of its own if that has none.
  [[nodiscard]] static BlockPtr acquire_beside(const BlockPtr& sibling, std::size_t bytes);

  /// Whether so much is on loan that further blocks should not be handed to other elements,
  /// which may keep them: over kLoanBytes, in more blocks than a flowing pipeline uses.
  [[nodiscard]] bool over_loan_limit() const;

  static constexpr std::size_t kLoanBytes = std::size_t{128} << 20;

 private:
  class FreeList;
  struct ReturnToPool;

  BlockPool(Placement placement, Space space, std::shared_ptr<FreeList> free_list);

  Placement placement_;
  Space space_;
  std::shared_ptr<FreeList> free_list_;
};

}  // namespace cudachunk
