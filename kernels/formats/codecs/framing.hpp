#pragma once

#include "kernels/formats/codecs/codec.hpp"

namespace cudachunk::store {

/// The blocks of a chunk in bitshuffle or either form of LZ4. Unpacked, they lie one after another.
struct Framing {
  struct Block {
    ConstBytes packed;
    std::size_t size;
    Method method;
  };

  /// Every block lies within `packed`, and together they unpack to `most_bytes` at most. Throws as
  /// unpack() does.
  [[nodiscard]] static Framing of(const Codec& codec, ConstBytes packed, std::size_t most_bytes);

  std::vector<Block> blocks;
  std::size_t size = 0;            ///< Of them all, unpacked.
  std::size_t block_elements = 0;  ///< Of bitshuffle: a multiple of 8.
};

}  // namespace cudachunk::store
