#include "plugins/python/windows.hpp"

#include "kernels/operations/common/packer.hpp"

namespace cudachunk::python {

MemoryPtr part_of(GstMemory* memory, std::size_t offset, std::size_t bytes) {
  return MemoryPtr{bytes == memory->size ? gst_memory_ref(memory)
                                         : gst_memory_share(memory, static_cast<gssize>(offset),
                                                            static_cast<gssize>(bytes))};
}

void Windows::add(Lane& lane, BlockPool& pool, GstBuffer* buffer, const Operand& chunk,
                  Interval items, std::size_t item_bytes) {
  item_bytes_ = item_bytes;
  const std::size_t bytes = items.size() * item_bytes;
  MemoryPtr memory;
  if (!chunk.frame && chunk.layout->is_packed() && owns_memory(buffer)) {
    memory = part_of(gst_buffer_peek_memory(buffer, 0), items.first * item_bytes, bytes);
  } else {
    const BlockPtr block = pool.acquire(bytes, chunk.block->placement());
    const std::size_t samples = item_bytes / chunk.layout->encoding.sample_bytes();
    lane.submit({.reads = {chunk.block.get()}, .writes = block.get()}, [&](Stream& stream) {
      kernels::pack_samples(stream, chunk.items(), {items.first * samples, items.end * samples},
                            reinterpret_cast<std::uint8_t*>(block->data()));
    });
    memory = wrap_block(Space::kDevice, block, bytes);
  }
  pieces_.push_back({std::move(memory), {end_, end_ + items.size()}});
  end_ += items.size();
}

MemoryPtr Windows::take(Lane& lane, BlockPool& pool, Interval items, std::uint64_t keep) {
  const Piece& first = pieces_.front();
  MemoryPtr window =
      first.items.covers(items) && keep >= items.end
          ? part_of(first.memory.get(), (items.first - first.items.first) * item_bytes_,
                    items.size() * item_bytes_)
          : join(lane, pool, items);
  while (!pieces_.empty() && pieces_.front().items.end <= keep) pieces_.pop_front();
  return window;
}

MemoryPtr Windows::join(Lane& lane, BlockPool& pool, Interval items) const {
  const Placement& placement =
      view_of(pieces_.back().memory.get(), Space::kDevice).block->placement();
  const BlockPtr block = pool.acquire(items.size() * item_bytes_, placement);
  Work work{.writes = block.get()};
  std::vector<std::span<const std::byte>> parts;
  for (const Piece& piece : pieces_) {
    const Interval part = items.within(piece.items);
    if (part.empty()) continue;
    const BlockView view = view_of(piece.memory.get(), Space::kDevice);
    work.reads.push_back(view.block.get());
    parts.emplace_back(view.data() + (part.first - piece.items.first) * item_bytes_,
                       part.size() * item_bytes_);
  }
  lane.submit(std::move(work), [&](Stream& stream) {
    for (std::byte* to = block->data(); const auto part : parts) {
      stream.copy(to, part.data(), part.size());
      to += part.size();
    }
  });
  return wrap_block(Space::kDevice, block, items.size() * item_bytes_);
}

}  // namespace cudachunk::python
