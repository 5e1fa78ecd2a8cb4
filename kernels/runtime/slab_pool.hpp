#pragma once

#include <cstddef>
#include <mutex>

#include "kernels/runtime/block_pool.hpp"

namespace cudachunk {

/// The part of a block from `offset` on.
struct Slice {
  BlockPtr block;
  std::size_t offset = 0;
};

/// Pinned memory for a source's buffers. Small ones are cut one after another from a shared block,
/// the slab, so that neighbours in the stream are neighbours in memory. A slab returns to the pool
/// when all its slices have. Thread-safe.
class SlabPool : Immovable {
 public:
  explicit SlabPool(Placement placement) : blocks_{std::move(placement), Space::kPinned} {}

  [[nodiscard]] const Placement& placement() const noexcept { return blocks_.placement(); }

  /// The offset is a multiple of `alignment`, or of kBlockAlignment if that is less. There is no
  /// block if a new one would be over the loan limit.
  [[nodiscard]] Slice acquire(std::size_t bytes, std::size_t alignment);

 private:
  BlockPool blocks_;
  std::mutex mutex_;  // Guards the next two.
  Slice rest_;        // What is left of the latest slab.
  bool had_slab_ = false;
};

}  // namespace cudachunk
