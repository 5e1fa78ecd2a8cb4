// A shuffle stores the first byte of every element, then the second of each, and so on. Bitshuffle
// does the same with bits, from the lowest on, within each of its blocks.
#pragma once

#include "kernels/encoding.hpp"
#include "kernels/formats/codecs/codec.hpp"

namespace cudachunk::store {

/// Bytes after the last whole element stay as they are.
void unshuffle_bytes(ConstBytes from, Bytes to, std::size_t element_bytes);

/// One block. If it has fewer than 8 elements, it stays as it is.
void unshuffle_bits(ConstBytes from, Bytes to, std::size_t element_bytes);

/// Eight elements of a block, from one byte of each of its rows of bits. Both back ends run it.
CUDACHUNK_FOLDED void unshuffle_eight(const std::uint8_t* from, std::size_t row_bytes,
                                      std::size_t element_bytes, std::uint8_t* to) {
  for (std::size_t byte = 0; byte < element_bytes; ++byte) {
    std::uint64_t bits = 0;
    for (std::size_t row = 0; row < 8; ++row)
      bits |= std::uint64_t{from[(8 * byte + row) * row_bytes]} << 8 * row;
    // Transposes the 8 x 8 bits, by exchanging squares of side 1, 2 and 4.
    const auto exchange = [&](int distance, std::uint64_t mask) {
      const std::uint64_t differences = (bits ^ bits >> distance) & mask;
      bits ^= differences | differences << distance;
    };
    exchange(7, 0x00aa00aa00aa00aa);
    exchange(14, 0x0000cccc0000cccc);
    exchange(28, 0x00000000f0f0f0f0);
    for (std::size_t element = 0; element < 8; ++element)
      to[element * element_bytes + byte] = static_cast<std::uint8_t>(bits >> 8 * element);
  }
}

}  // namespace cudachunk::store
