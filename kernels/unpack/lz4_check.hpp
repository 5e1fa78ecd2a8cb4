// nvCOMP writes past the end of some damaged LZ4 blocks, and takes others for whole. So it gets
// only blocks whose sequences have been walked first. The walk runs on the GPU, so that the host
// need not parse every block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/encoding.hpp"

namespace cudachunk::store {

/// Whether it is a block of LZ4, by all the rules of the format, that unpacks to `size` bytes.
CUDACHUNK_FOLDED bool is_lz4_block(const std::uint8_t* from, std::size_t packed_size,
                                   std::size_t size) {
  constexpr std::size_t kLeastMatch = 4;
  constexpr std::size_t kLastLiterals = 5;
  constexpr std::size_t kLastMatchStart = 12;  // Counted from the end.
  std::size_t at = 0;
  // Four bits of 15 go on in further bytes. Running out of those leaves `at` past the end.
  const auto length_of = [&](std::size_t length) {
    for (bool goes_on = length == 15; goes_on && at++ < packed_size; goes_on = from[at - 1] == 255)
      length += from[at - 1];
    return length;
  };
  for (std::size_t done = 0; at < packed_size;) {
    const unsigned token = from[at++];
    const std::size_t literals = length_of(token >> 4);
    at += literals;
    done += literals;
    if (at + 2 > packed_size) return at == packed_size && done == size;
    const std::size_t offset = from[at] | from[at + 1] << 8;
    at += 2;
    if (offset == 0 || offset > done || done + kLastMatchStart > size) return false;
    done += kLeastMatch + length_of(token & 15);
    if (done + kLastLiterals > size) return false;
  }
  return false;
}

/// Replaces each block that is none with `harmless`, and says so. A block has the indices of a
/// whole warp, of which one works, so that no walk waits for the loads of another.
struct Lz4Checking {
  static constexpr std::size_t kThreads = 32;
  static constexpr std::size_t kHarmlessBytes = 2;

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t n = index / kThreads;
    if (index % kThreads != 0 ||
        is_lz4_block(reinterpret_cast<const std::uint8_t*>(from[n]), packed_sizes[n], sizes[n]))
      return;
    from[n] = harmless;
    packed_sizes[n] = kHarmlessBytes;
    *has_damage = 1;
  }

  const std::byte** from = nullptr;
  std::size_t* packed_sizes = nullptr;
  const std::size_t* sizes = nullptr;
  const std::byte* harmless = nullptr;  ///< A block of one literal.
  int* has_damage = nullptr;
};

}  // namespace cudachunk::store
