#include "plugins/upload/uploader.hpp"

#include <algorithm>
#include <vector>

#include "plugins/core/memory.hpp"

namespace cudachunk {
namespace {

struct Transfer {
  std::size_t offset;
  const std::byte* from;
  std::size_t size;
};

// The host memory that a chunk's transfers read.
struct Sources {
  BlockPtr staging;
  std::vector<std::shared_ptr<const Input>> inputs;
};

bool is_direct(const Piece& piece) { return piece.pinned && piece.size >= kWorthDma; }

}  // namespace

Uploader::Uploader(const Placement& placement)
    : device_pool_{placement, Space::kDevice},
      staging_pool_{placement, Space::kPinned},
      source_pool_{std::make_shared<BlockPool>(placement, Space::kPinned)},
      allocator_{make_pinned_allocator(source_pool_)} {}

BufferPtr Uploader::upload(Lane& lane, Cut cut) {
  const auto sources = std::make_shared<Sources>();
  if (!std::ranges::all_of(cut.pieces, is_direct))
    sources->staging = staging_pool_.acquire(cut.size);

  std::vector<HostCopy> copies;
  std::vector<Transfer> transfers;
  bool staging = false;  // Neighbours in the staging block travel as one.
  for (std::size_t offset = 0; const Piece& piece : cut.pieces) {
    if (is_direct(piece)) {
      sources->inputs.push_back(piece.owner);
      transfers.push_back({offset, piece.data, piece.size});
    } else {
      std::byte* to = sources->staging->data() + offset;
      copies.push_back({to, piece.data, piece.size});
      if (!staging) transfers.push_back({offset, to, 0});
      transfers.back().size += piece.size;
    }
    staging = !is_direct(piece);
    offset += piece.size;
  }
  crew_->copy(copies);

  BlockPtr block = device_pool_.acquire(cut.size);
  lane.submit({.writes = block.get(), .bytes = cut.size, .keep = sources}, [&](Stream& stream) {
    for (const auto& [offset, from, size] : transfers)
      stream.copy(block->data() + offset, from, size);
  });
  gst_buffer_append_memory(cut.metadata.get(),
                           wrap_block(Space::kDevice, std::move(block), cut.size).release());
  return std::move(cut.metadata);
}

}  // namespace cudachunk
