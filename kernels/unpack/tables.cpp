#include "kernels/unpack/tables.hpp"

#include <algorithm>

namespace cudachunk::store {

static_assert(Placing::kMostAxes == Scheme::kMostAxes);

// A space has room for all the chunks or none, so that its size stays the same from batch to batch.
Tables::Tables(const PackedBatch& packed, std::byte* result, Spaces& spaces, Stream& stream) {
  const Batch& batch = packed.batch();
  const Grid& grid = batch.array().grid();
  const Interval numbers = grid.chunks_of(batch.items());
  const auto room_in = [&](kernels::Workspace& space, std::uint64_t number) {
    return space.reserve<std::byte>(stream, numbers.size() * grid.chunk_bytes()) +
           (number - numbers.first) * grid.chunk_bytes();
  };
  std::size_t packed_bytes = 0;
  for (const PackedBatch::Part& part : packed.parts()) {
    for (const PackedBatch::Slab& slab : part.slabs) packed_bytes += slab.used;
  }
  auto* next = spaces.packed.reserve<std::byte>(stream, packed_bytes);

  for (const auto& [slabs, chunks] : packed.parts()) {
    const std::size_t first_slab = transfers.size();
    for (const auto& [block, used] : slabs)
      transfers.push_back({block->data(), std::exchange(next, next + used), used});
    for (const auto& [number, slab, framing, is_shuffled] : chunks) {
      if (framing.blocks.empty()) {
        add_unplaced(batch, number, nullptr);
        continue;
      }
      const auto offset = grid.offset_among(batch.items(), number);
      std::byte* chunk = offset ? result + *offset : room_in(spaces.unplaced, number);
      if (!offset) add_unplaced(batch, number, chunk);
      if (is_shuffled) {
        std::byte* before = room_in(spaces.shuffled, number);
        shuffled.push_back({before, std::exchange(chunk, before),
                            kernels::Divisor{std::max<std::size_t>(framing.block_elements, 1)}});
      }
      add_blocks(framing, transfers.at(first_slab + slab), chunk);
    }
  }
}

void Tables::add_blocks(const Framing& framing, const Transfer& slab, std::byte* chunk) {
  for (const auto& [bytes, size, method] : framing.blocks) {
    const std::byte* on_device = slab.to + (bytes.data() - slab.from);
    if (method == Method::kCopy) {
      for (std::size_t at = 0; at < size; at += Copying::kMostBytes)
        copies.push_back({on_device + at, chunk + at, std::min(size - at, Copying::kMostBytes)});
    } else {
      from.push_back(on_device);
      packed_sizes.push_back(bytes.size());
      to.push_back(chunk);
      sizes.push_back(size);
    }
    chunk += size;
  }
}

void Tables::add_unplaced(const Batch& batch, std::uint64_t number, const std::byte* chunk) {
  const Grid& grid = batch.array().grid();
  Shape origin = grid.origin_of(number);
  origin.front() -= batch.items().first;
  Placing::Entry& entry = unplaced.emplace_back(Placing::Entry{chunk});
  std::ranges::transform(grid.order(), entry.origin.begin(),
                         [&](std::size_t axis) { return origin[axis]; });
}

}  // namespace cudachunk::store
