// The steps by which HDF5 and Zarr pack a chunk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace cudachunk::store {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// How a block is compressed that needs nothing from other blocks.
enum class Method : std::uint8_t { kCopy, kLz4, kZstd };

struct Codec {
  enum class Kind : std::uint8_t {
    kShuffle,
    kBitshuffle,
    kZlib,
    kGzip,
    kZstd,
    kLz4,      ///< As in Zarr: a length, and one block.
    kHdf5Lz4,  ///< A header, and many blocks.
    kBlosc,
    kFletcher32,
    kCrc32c,
  };

  [[nodiscard]] bool is_checksum() const {
    return kind == Kind::kFletcher32 || kind == Kind::kCrc32c;
  }

  /// Of bitshuffle, or of HDF5's LZ4 if it has `block_elements`. A chunk's header may differ.
  [[nodiscard]] std::size_t block_bytes() const {
    const std::size_t usual = std::max<std::size_t>(8192 / element_bytes / 8 * 8, 128);
    return (block_elements != 0 ? block_elements : usual) * element_bytes;
  }

  Kind kind;
  std::size_t element_bytes = 1;   ///< Of both shuffles.
  std::size_t block_elements = 0;  ///< 0 is the codec's usual number.
  Method method = Method::kCopy;   ///< Of bitshuffle.
};

/// In the order of packing.
using Codecs = std::vector<Codec>;

/// Memory that grows, and whose pages cost nothing until they are written.
class Scratch {
 public:
  /// The contents are undefined.
  [[nodiscard]] Bytes room(std::size_t size);

 private:
  std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): a vector writes zeros.
  std::size_t capacity_ = 0;
};

/// More than any writer makes of so many bytes, even in blocks of eight.
[[nodiscard]] constexpr std::size_t most_packed_bytes(std::size_t bytes) {
  return 2 * bytes + (std::size_t{1} << 16);
}

// These throw InputError, whose text continues a sentence that starts with the chunk.

/// Undoes one step that is no checksum. Returns the part of `to` that it filled.
Bytes decode(const Codec& codec, ConstBytes packed, Bytes to);

/// Undoes all the steps, which must fill `to` exactly.
void unpack(std::span<const Codec> codecs, ConstBytes packed, Bytes to);

/// Throws unless a chunk that unpacks to `actual` bytes is whole.
void check_unpacked(std::size_t actual, std::size_t expected);

/// Does the steps, of which it knows zlib, gzip, zstd and CRC-32C.
[[nodiscard]] std::vector<std::byte> pack(const Codecs& codecs, std::vector<std::byte> chunk);

}  // namespace cudachunk::store
