#pragma once

#include "kernels/operations/common/workspace.hpp"
#include "kernels/unpack/jobs.hpp"
#include "kernels/unpack/packed_batch.hpp"

namespace cudachunk::store {

/// The way of each chunk of a batch through the device's memory. A step writes straight to the
/// result if no later one is needed, and otherwise to a space for the next.
struct Tables {
  struct Spaces {
    kernels::Workspace packed;
    kernels::Workspace shuffled;
    kernels::Workspace unplaced;
  };

  struct Transfer {
    const std::byte* from;
    std::byte* to;
    std::size_t size;
  };

  /// It enqueues nothing, but waits for the stream if a space must grow.
  Tables(const PackedBatch& packed, std::byte* result, Spaces& spaces, Stream& stream);

  std::vector<Transfer> transfers;
  std::vector<const std::byte*> from;  ///< These four are as in Decompression.
  std::vector<std::size_t> packed_sizes;
  std::vector<std::byte*> to;
  std::vector<std::size_t> sizes;
  std::vector<Copying::Entry> copies;
  std::vector<ShuffledChunk> shuffled;
  std::vector<Placing::Entry> unplaced;

 private:
  void add_blocks(const Framing& framing, const Transfer& slab, std::byte* chunk);
  void add_unplaced(const Batch& batch, std::uint64_t number, const std::byte* chunk);
};

}  // namespace cudachunk::store
