// Blocks as GstMemory.
#pragma once

#include <memory>
#include <optional>

#include "kernels/runtime/slab_pool.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Copying a buffer of this size as it comes costs less than keeping track of it.
inline constexpr std::size_t kMostCopiedBytes = std::size_t{16} << 10;

/// The bytes that a GstMemory covers in its block.
struct BlockView {
  [[nodiscard]] std::byte* data() const noexcept { return block->data() + offset; }

  BlockPtr block;  ///< Null if the memory is not of the kind asked for.
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// Ordinary memory, or null where GStreamer's allocator would end the process.
[[nodiscard]] MemoryPtr try_system_memory(std::size_t size,
                                          const GstAllocationParams& params = {}) noexcept;
/// @throws std::bad_alloc
[[nodiscard]] MemoryPtr copy_to_system_memory(GstBuffer* buffer, std::size_t offset,
                                              std::size_t size);

/// Memory over the first `size` bytes of a block from a pool of that `space`.
/// Mapping device memory waits for the work on it and goes through a copy on the host.
[[nodiscard]] MemoryPtr wrap_block(Space space, BlockPtr block, std::size_t size);

[[nodiscard]] BlockView view_of(GstMemory* memory, Space space);

/// Whether nobody else can see the buffer's bytes. A writable buffer is not enough: after a tee,
/// copies of it share their memory.
[[nodiscard]] bool owns_memory(GstBuffer* buffer);

/// One block with the bytes of all the buffer's memories, in a buffer like it. It waits and copies.
/// @throws FormatError unless all are device memory, as does device_view().
[[nodiscard]] BufferPtr join_memories(GstBuffer* buffer);
[[nodiscard]] BlockView device_view(GstBuffer* buffer, guint index);

/// An allocator with a pool of its own, which gives memory of that `space` or none.
[[nodiscard]] ObjectPtr<GstAllocator> make_allocator(const Placement& placement, Space space);

/// An allocator of pinned memory, for sources to write into. Small buffers lie one after
/// another in a shared block, so that they can leave as one transfer. It gives ordinary memory up
/// to kMostCopiedBytes, when the pool is over its loan limit, and once the pool is gone.
[[nodiscard]] ObjectPtr<GstAllocator> make_pinned_allocator(std::weak_ptr<SlabPool> pool);
/// Where the chunks go for which such an allocator gives memory. Empty for any other, or null.
[[nodiscard]] std::optional<Placement> placement_of(GstAllocator* allocator);
/// Makes the element post an error when such an allocator has no memory of either kind.
void post_failures_from(GstAllocator* allocator, GstElement* element);

}  // namespace cudachunk
