// What one launch of a map works on. Generated kernels include this too.
#pragma once

#include "kernels/operations/edge.hpp"

namespace cudachunk::kernels {

inline constexpr int kMostInputs = 8;
inline constexpr int kMostArrays = 16;
inline constexpr int kUniformSlots = 256;
inline constexpr unsigned kMapThreads = 256;

/// Samples in device memory, at any alignment. The distances are in bytes.
struct Strided {
  CUDACHUNK_SHARED std::uint8_t* at(std::size_t row, std::size_t column) const {
    return data + row * row_stride + column * step;
  }

  std::uint8_t* data;
  std::size_t row_stride;
  std::size_t step;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array.

/// A rectangle of a chunk's samples. The output is the first input, or overlaps none.
struct Region {
  /// Counts the samples from the chunk's start, which is also an item's.
  CUDACHUNK_SHARED std::uint64_t number(std::size_t row, std::size_t column) const {
    return first + row * row_advance + column * column_advance;
  }

  Strided in[kMostInputs];
  Strided out;
  std::size_t rows = 1;
  std::size_t columns = 0;
  std::uint64_t first = 0;
  std::uint64_t row_advance = 0;
  std::uint64_t column_advance = 1;
  std::uint64_t origin = 0;  ///< `i` of the chunk's first sample.
  int channel = -1;          ///< `ch`; if negative, a sample's number modulo the channels.
  /// Unless 0, the samples are alpha or padding: the first input times this is the output.
  double carry = 0;
};

/// What a map with a Stencil works on instead: whole packed items.
struct Neighbourhood {
  RunItems in[kMostInputs];
  std::uint8_t* out;
  std::int64_t start;   ///< The item of the inputs that the first output stands for.
  std::int64_t count;   ///< Of the outputs.
  std::uint64_t first;  ///< The number of the first of them in the stream.
};

struct MapArguments {
  Region region;
  Neighbourhood neighbourhood;
  const void* arrays[kMostArrays];
  std::uint64_t uniforms[kUniformSlots];  ///< The bits of a float or a double.
};

// NOLINTEND(modernize-avoid-c-arrays)

/// What Region::carry does to one sample.
CUDACHUNK_FOLDED void carry_sample(const Encoding& from, const std::uint8_t* in, const Encoding& to,
                                   std::uint8_t* out, double factor) {
  encode(to, out, decode<float>(from, in) * static_cast<float>(factor));
  if (to.parts == 2) encode(to, out + to.bytes, 0.0F);
}

}  // namespace cudachunk::kernels
