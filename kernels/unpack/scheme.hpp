#pragma once

#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store {

/// The codecs of an array that a device can unpack: perhaps a shuffle, then LZ4, zstd or
/// bitshuffle, and then any checksums, which the host verifies.
struct Scheme {
  static constexpr std::size_t kMostAxes = 8;

  /// Empty for any other array.
  [[nodiscard]] static std::optional<Scheme> of(const ChunkedArray& array);

  Codec compressor;
  Method method;
  std::size_t element_bytes = 1;  ///< Of either shuffle: 1, 2, 4 or 8.
  std::size_t block_bytes =
      0;  ///< The most that is unpacked in sequence, as far as the header tells.
};

}  // namespace cudachunk::store
