// What follows decompression on the device. Each job has a table there, with an entry for each
// block or chunk.
#pragma once

#include <array>

#include "kernels/formats/codecs/shuffles.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::store {

/// Blocks that are stored as they are. Each has kThreads indices.
struct Copying {
  static constexpr std::size_t kThreads = 256;
  static constexpr std::size_t kMostBytes = 64 * kThreads;

  struct Entry {
    const std::byte* from;
    std::byte* to;
    std::size_t size;
  };

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Entry entry = entries[index / kThreads];
    for (std::size_t at = index % kThreads; at < entry.size; at += kThreads)
      entry.to[at] = entry.from[at];
  }

  const Entry* entries = nullptr;
};

struct ShuffledChunk {
  const std::byte* from;
  std::byte* to;
  kernels::Divisor block_elements;  ///< Of bitshuffle; 1 for a shuffle of bytes.
};

/// One index is eight elements of a chunk.
template <std::size_t ElementBytes>
struct Unshuffling {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const kernels::Divisor::Division at = groups.divide(index);
    const ShuffledChunk chunk = chunks[at.quotient];
    const std::size_t first = 8 * at.remainder;
    const std::size_t count = elements - first < 8 ? elements - first : 8;
    const auto* from = reinterpret_cast<const std::uint8_t*>(chunk.from);
    std::array<std::uint8_t, 8 * ElementBytes> bytes{};
    if (const std::size_t block = chunk.block_elements.value(); block != 1 && count == 8) {
      const std::size_t within = chunk.block_elements.divide(first).remainder;
      const std::size_t left = elements - (first - within);
      unshuffle_eight(from + (first - within) * ElementBytes + within / 8,
                      (left < block ? left : block) / 8, ElementBytes, bytes.data());
    } else {
      CUDACHUNK_UNROLL
      for (std::size_t n = 0; n < bytes.size(); ++n) {
        if (n < count * ElementBytes)
          bytes[n] = from[block != 1 ? first * ElementBytes + n
                                     : n % ElementBytes * elements + first + n / ElementBytes];
      }
    }
    write(bytes, count, chunk.to + first * ElementBytes);
  }

  /// In words where it can, because a GPU's stores of single bytes are slow.
  CUDACHUNK_FOLDED static void write(const std::array<std::uint8_t, 8 * ElementBytes>& bytes,
                                     std::size_t count, std::byte* to) {
    if (count == 8 && reinterpret_cast<std::uintptr_t>(to) % 8 == 0) {
      CUDACHUNK_UNROLL
      for (std::size_t n = 0; n < ElementBytes; ++n) {
        std::uint64_t word = 0;
        CUDACHUNK_UNROLL
        for (std::size_t byte = 0; byte < 8; ++byte)
          word |= std::uint64_t{bytes[8 * n + byte]} << 8 * byte;
        reinterpret_cast<std::uint64_t*>(to)[n] = word;
      }
      return;
    }
    CUDACHUNK_UNROLL
    for (std::size_t n = 0; n < bytes.size(); ++n) {
      if (n < count * ElementBytes) to[n] = std::byte{bytes[n]};
    }
  }

  const ShuffledChunk* chunks = nullptr;
  std::size_t elements = 0;  ///< Of a chunk.
  kernels::Divisor groups;   ///< Of a chunk, the last of which may be short.
};

/// Takes chunks to their places among the items. One index is one sample of a chunk. Axes are in
/// the chunks' order.
struct Placing {
  static constexpr std::size_t kMostAxes = 8;

  struct Entry {
    const std::byte* from;  ///< Null for a missing chunk.
    std::array<std::size_t, kMostAxes>
        origin;  ///< It wraps around for a chunk that starts before the items.
  };

  struct Axis {
    kernels::Divisor chunk;
    std::size_t extent = 0;
    std::size_t stride = 0;
  };

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const kernels::Divisor::Division at = samples.divide(index);
    const Entry& entry = entries[at.quotient];
    std::byte* place = to;
    for (std::size_t axis = axis_count, rest = at.remainder; axis-- != 0;) {
      const kernels::Divisor::Division along = axes[axis].chunk.divide(rest);
      const std::size_t number = entry.origin[axis] + along.remainder;
      if (number >= axes[axis].extent) return;
      place += number * axes[axis].stride;
      rest = along.quotient;
    }
    const std::byte* from = entry.from != nullptr ? entry.from + at.remainder * sample_bytes : fill;
    if (sample_bytes == 1) *place = *from;
    if (sample_bytes == 2) copy<std::uint16_t>(from, place);
    if (sample_bytes == 4) copy<std::uint32_t>(from, place);
    if (sample_bytes >= 8) copy<std::uint64_t>(from, place);
    if (sample_bytes == 16) copy<std::uint64_t>(from + 8, place + 8);
  }

  template <class Word>
  CUDACHUNK_FOLDED static void copy(const std::byte* from, std::byte* place) {
    *reinterpret_cast<Word*>(place) = *reinterpret_cast<const Word*>(from);
  }

  const Entry* entries = nullptr;
  const std::byte* fill = nullptr;
  std::byte* to = nullptr;
  std::size_t sample_bytes = 1;
  kernels::Divisor samples;  ///< Of a chunk.
  std::size_t axis_count = 0;
  std::array<Axis, kMostAxes> axes{};
};

}  // namespace cudachunk::store
