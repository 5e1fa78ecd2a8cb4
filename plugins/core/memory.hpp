// Blocks as GstMemory.
#pragma once

#include <memory>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk {

/// Pinned ranges below this are cheaper to gather on the host than to give a DMA each.
inline constexpr std::size_t kWorthDma = std::size_t{256} << 10;

/// The bytes that a GstMemory covers in its block.
struct BlockView {
  [[nodiscard]] std::byte* data() const noexcept { return block->data() + offset; }

  BlockPtr block;  ///< Null if the memory is not of the kind asked for.
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// Memory over the first `size` bytes of a block from a pool of that `space`.
/// Mapping device memory waits for the work on it and goes through a copy on the host.
[[nodiscard]] MemoryPtr wrap_block(Space space, BlockPtr block, std::size_t size);

[[nodiscard]] BlockView view_of(GstMemory* memory, Space space);

/// Whether nobody else can see the buffer's bytes. A writable buffer is not enough: after a tee,
/// copies of it share their memory.
[[nodiscard]] bool owns_memory(GstBuffer* buffer);

/// An allocator of pinned memory, for sources to write into. It gives ordinary memory for small
/// sizes, when the pool is overdrawn, and once the pool is gone.
[[nodiscard]] ObjectPtr<GstAllocator> make_pinned_allocator(std::weak_ptr<BlockPool> pool);

}  // namespace cudachunk
