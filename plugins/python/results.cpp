#include "plugins/python/results.hpp"

#include "kernels/operations/common/packer.hpp"
#include "kernels/runtime/watcher.hpp"

namespace cudachunk::python {

MemoryPtr memory_of(const Result& result, const Fence& written, Lane& lane, BlockPool& pool,
                    const Placement& placement) {
  const std::size_t size = result.bytes.size();
  // The function's next call does not wait for any stream before it writes to the host.
  if (result.on_host && (lane.device()->backend() == Backend::kCuda || !result.is_given_away)) {
    const BlockPtr block = pool.acquire(size, placement);
    block->log()->wait(Access::kWrite);
    lane.device()->copy_now(block->data(), result.bytes.data(), size);
    return wrap_block(Space::kDevice, block, size);
  }
  const BlockPtr theirs =
      free_when_idle(std::make_unique<Block>(placement, result.bytes, result.owner));
  theirs->log()->add(Access::kWrite, written);
  if (!result.is_given_away) {
    const BlockPtr block = pool.acquire(size, placement);
    lane.submit({.reads = {theirs.get()}, .writes = block.get()},
                [&](Stream& stream) { stream.copy(block->data(), theirs->data(), size); });
    return wrap_block(Space::kDevice, block, size);
  }
  MemoryPtr memory = wrap_block(Space::kDevice, theirs, size);
  GST_MINI_OBJECT_FLAG_SET(memory.get(), GST_MEMORY_FLAG_READONLY);
  return memory;
}

MemoryPtr padded(Lane& lane, BlockPool& pool, const BlockView& frame, const Layout& video) {
  const BlockPtr block = pool.acquire(video.bytes, frame.block->placement());
  lane.submit({.reads = {frame.block.get()}, .writes = block.get()}, [&](Stream& stream) {
    stream.zero(block->data(), video.bytes);
    kernels::Packer{lane.device(), video.packed()}.unpack(
        stream, {.data = reinterpret_cast<std::uint8_t*>(frame.data())},
        {.data = reinterpret_cast<std::uint8_t*>(block->data()), .layout = &video});
  });
  return wrap_block(Space::kDevice, block, video.bytes);
}

}  // namespace cudachunk::python
