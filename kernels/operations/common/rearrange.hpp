// Dense copies of strided arrays: crops, steps, flips and transposes.
#pragma once

#include "kernels/operations/common/walk.hpp"
#include "kernels/operations/items.hpp"

struct CUstream_st;

namespace cudachunk {
class Stream;
}

namespace cudachunk::kernels {

/// Enqueues the copy of the array whose first element, of `bytes`, lies at `from`.
void rearrange(Stream& stream, const std::uint8_t* from, Axes axes, std::size_t bytes,
               std::uint8_t* to);
/// The same for items other than video.
void copy_items(Stream& stream, const Items& from, std::uint8_t* to);
void load_rearrange(Stream& stream);

struct alignas(16) Word128 {
  std::array<std::uint64_t, 2> halves;
};

/// One index is a few words of the output, whose loads are in flight together. They are whole steps
/// of the first axis apart, so that one walk finds them all.
template <class Word>
struct Picking {
  static constexpr int kWords = 4;

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::uint8_t* first = from + walk.offset(index);
    std::array<Word, kWords> words{};
    CUDACHUNK_UNROLL
    for (int k = 0; k < kWords; ++k) {
      if (index + k * indices < count)
        words[k] = *reinterpret_cast<const Word*>(first + k * stride);
    }
    CUDACHUNK_UNROLL
    for (int k = 0; k < kWords; ++k) {
      if (index + k * indices < count) to[index + k * indices] = words[k];
    }
  }

  const std::uint8_t* from = nullptr;
  Word* to = nullptr;
  std::size_t count = 0;
  std::size_t indices = 0;
  std::int64_t stride = 0;  ///< In the input, between the words of an index.
  Walk walk;
};

/// Matrices whose words lie together along the rows in the input, and along the columns in the
/// output. A GPU turns them in tiles, so that it both reads and writes whole lines of memory.
struct Transposition {
  const std::uint8_t* from = nullptr;
  std::uint8_t* to = nullptr;
  Axis rows{};  ///< With its stride in the input, as is the next.
  Axis columns{};
  std::int64_t output_row_stride = 0;
  std::size_t matrices = 0;
  Walk inputs;  ///< From the number of a matrix to its start, as is the next.
  Walk outputs;
};

namespace cuda {
/// Without any matrices, it only loads the kernel.
template <class Word>
int transpose(CUstream_st* stream, const Transposition& job);
}  // namespace cuda

}  // namespace cudachunk::kernels
