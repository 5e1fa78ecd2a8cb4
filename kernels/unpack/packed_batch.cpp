#include "kernels/unpack/packed_batch.hpp"

#include <algorithm>

#include "kernels/formats/codecs/checksums.hpp"
#include "kernels/formats/codecs/compressors.hpp"

namespace cudachunk::store {
namespace {

constexpr std::size_t kSlabBytes = std::size_t{2} << 20;

Bytes room_in(std::vector<PackedBatch::Slab>& slabs, std::size_t size, BlockPool& pinned) {
  if (slabs.empty() || slabs.back().used + size > slabs.back().block->capacity())
    slabs.push_back({pinned.acquire(std::max(size, kSlabBytes))});
  PackedBatch::Slab& slab = slabs.back();
  const Bytes room{slab.block->data() + slab.used, size};
  slab.used += kernels::parts_of(size, kBlockAlignment) * kBlockAlignment;
  return room;
}

}  // namespace

void PackedBatch::read(std::size_t part, BlockPool& pinned) {
  const ChunkedArray& array = batch_.array();
  auto& [slabs, chunks] = parts_.at(part);
  const Interval numbers = batch_.share_of(part);
  for (std::uint64_t number = numbers.first; number < numbers.end; ++number) {
    Chunk& chunk = chunks.emplace_back(Chunk{number});
    const auto stored = array.locate(number);
    if (!stored) continue;
    const Bytes packed = room_in(slabs, stored->size, pinned);
    stored->read(packed);
    if (auto framing = framing_of(stored->codecs, packed)) {
      chunk.framing = std::move(*framing);
      chunk.is_shuffled = scheme_.element_bytes > 1 || chunk.framing.block_elements != 0;
    } else {
      const Bytes whole = room_in(slabs, array.grid().chunk_bytes(), pinned);
      unpack(stored->codecs, packed, whole);
      chunk.framing.blocks = {{whole, whole.size(), Method::kCopy}};
    }
    chunk.slab = slabs.size() - 1;
  }
}

std::optional<Framing> PackedBatch::framing_of(const Codecs& codecs, ConstBytes packed) const {
  if (codecs.size() != batch_.array().description().codecs.size()) return std::nullopt;
  for (auto codec = codecs.rbegin(); codec->is_checksum(); ++codec)
    packed = verified(*codec, packed);
  const std::size_t size = batch_.array().grid().chunk_bytes();
  Framing framing = scheme_.compressor.kind == Codec::Kind::kZstd
                        ? Framing{{{packed, size, Method::kZstd}}, size}
                        : Framing::of(scheme_.compressor, packed, size);
  check_unpacked(framing.size, size);
  const auto is_doubtful = [](const Framing::Block& block) {
    return block.packed.empty() ||
           (block.method == Method::kZstd && !is_simple_zstd_frame(block.packed, block.size));
  };
  return std::ranges::any_of(framing.blocks, is_doubtful) ? std::nullopt
                                                          : std::optional{std::move(framing)};
}

}  // namespace cudachunk::store
