// Putting big-endian numbers into the machine's order, in place. Each is `width` bytes: 2, 4 or 8.
#pragma once

#include <span>

#include "kernels/encoding.hpp"

namespace cudachunk {
class Stream;
}

namespace cudachunk::kernels {

/// One index is one number.
template <class Word>
struct ByteSwap {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    words[index] = static_cast<Word>(reversed<std::uint64_t>(words[index], sizeof(Word)));
  }

  Word* words = nullptr;
};

/// Enqueues it for aligned device memory. Without any bytes, it only loads the kernel.
void swap_bytes(Stream& stream, std::span<std::byte> bytes, int width);

/// Does it at once, for host memory.
void swap_bytes(std::span<std::byte> bytes, int width);

}  // namespace cudachunk::kernels
