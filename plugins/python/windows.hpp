#pragma once

#include <deque>

#include "kernels/runtime/lane.hpp"
#include "plugins/memory/device_input.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk::python {

/// The items of a run that a function has yet to see, or will see again as neighbours. A function
/// may overwrite what it gets, so it never gets memory that anything else will read.
class Windows {
 public:
  /// Appends these of a chunk's items, which have `item_bytes` each once they are packed.
  void add(Lane& lane, BlockPool& pool, GstBuffer* buffer, const Operand& chunk, Interval items,
           std::size_t item_bytes);

  /// The items so far.
  [[nodiscard]] std::uint64_t end() const noexcept { return end_; }

  /// These items in one piece. Afterwards only those from `keep` on can be had.
  [[nodiscard]] MemoryPtr take(Lane& lane, BlockPool& pool, Interval items, std::uint64_t keep);

 private:
  struct Piece {
    MemoryPtr memory;
    Interval items;
  };

  [[nodiscard]] MemoryPtr join(Lane& lane, BlockPool& pool, Interval items) const;

  std::deque<Piece> pieces_;
  std::size_t item_bytes_ = 1;
  std::uint64_t end_ = 0;
};

/// Those bytes of a memory, without a copy.
[[nodiscard]] MemoryPtr part_of(GstMemory* memory, std::size_t offset, std::size_t bytes);

}  // namespace cudachunk::python
