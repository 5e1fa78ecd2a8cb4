#include "kernels/formats/codecs/framing.hpp"

#include <algorithm>

#include "kernels/formats/codecs/numbers.hpp"

namespace cudachunk::store {
namespace {

std::size_t take_big(ConstBytes& rest, std::size_t bytes) {
  return take_number(rest, bytes, std::endian::big);
}

Framing framing_for(std::size_t size, std::size_t most_bytes) {
  if (size > most_bytes) check_unpacked(size, most_bytes);
  return {.size = size};
}

Framing of_lz4(ConstBytes rest, std::size_t most_bytes) {
  Framing framing = framing_for(take_number(rest, 4, std::endian::little), most_bytes);
  framing.blocks = {{rest, framing.size, Method::kLz4}};
  return framing;
}

// A block that did not shrink is stored as it is.
Framing of_hdf5_lz4(ConstBytes rest, std::size_t most_bytes) {
  Framing framing = framing_for(take_big(rest, 8), most_bytes);
  const std::size_t block_bytes = take_big(rest, 4);
  if (block_bytes == 0) throw InputError{"is damaged: its blocks have no size."};
  for (std::size_t done = 0; done < framing.size; done += block_bytes) {
    const std::size_t size = std::min(block_bytes, framing.size - done);
    const ConstBytes packed = take_bytes(rest, take_big(rest, 4));
    framing.blocks.push_back({packed, size, packed.size() == size ? Method::kCopy : Method::kLz4});
  }
  return framing;
}

// Only with compression are there headers. The last elements, if fewer than 8, follow as they are.
Framing of_bitshuffle(const Codec& codec, ConstBytes rest, std::size_t most_bytes) {
  const bool is_plain = codec.method == Method::kCopy;
  const std::size_t element = codec.element_bytes;
  Framing framing = framing_for(is_plain ? rest.size() : take_big(rest, 8), most_bytes);
  Codec stated = codec;
  if (!is_plain) stated.block_elements = take_big(rest, 4) / element;
  framing.block_elements = stated.block_bytes() / element;
  if (framing.block_elements % 8 != 0 || framing.size % element != 0)
    throw InputError{"is damaged: its sizes do not suit bitshuffle."};
  const std::size_t last = framing.size % (8 * element);
  for (std::size_t left = framing.size - last; left != 0; left -= framing.blocks.back().size) {
    const std::size_t size = std::min(framing.block_elements * element, left);
    framing.blocks.push_back(
        {take_bytes(rest, is_plain ? size : take_big(rest, 4)), size, codec.method});
  }
  if (last != 0) framing.blocks.push_back({take_bytes(rest, last), last, Method::kCopy});
  return framing;
}

}  // namespace

Framing Framing::of(const Codec& codec, ConstBytes packed, std::size_t most_bytes) {
  if (codec.kind == Codec::Kind::kLz4) return of_lz4(packed, most_bytes);
  if (codec.kind == Codec::Kind::kHdf5Lz4) return of_hdf5_lz4(packed, most_bytes);
  return of_bitshuffle(codec, packed, most_bytes);
}

}  // namespace cudachunk::store
