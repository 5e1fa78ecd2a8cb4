// The libraries that compress. Each function returns how much of `to` it filled, and throws as
// unpack() does.
#pragma once

#include "kernels/formats/codecs/codec.hpp"

namespace cudachunk::store {

inline constexpr int kZstdLevel = 3;
inline constexpr int kDeflateLevel = 4;

[[nodiscard]] std::size_t decompress_block(Method method, ConstBytes packed, Bytes to);
[[nodiscard]] std::size_t decompress_blosc(ConstBytes packed, Bytes to);
/// Unless `is_gzip`, the stream is wrapped as zlib does it.
[[nodiscard]] std::size_t inflate(bool is_gzip, ConstBytes packed, Bytes to);

// For these two, `to` has most_packed_bytes().
[[nodiscard]] std::size_t deflate(bool is_gzip, ConstBytes bytes, Bytes to);
[[nodiscard]] std::size_t compress_zstd(ConstBytes bytes, Bytes to);

/// Whether it is one frame without a checksum or a dictionary, whose blocks lie within it, and
/// whose header does not contradict `size`.
[[nodiscard]] bool is_simple_zstd_frame(ConstBytes packed, std::size_t size);

/// Throws an InputError that continues a sentence: "needs libtiff, which this build lacks...".
[[noreturn]] void refuse_without(const char* library);

}  // namespace cudachunk::store
