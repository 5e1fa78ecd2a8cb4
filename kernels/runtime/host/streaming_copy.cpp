#include "kernels/runtime/host/streaming_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cudachunk {

#ifdef __SSE2__

namespace {

constexpr std::size_t kLine = 64;
constexpr std::size_t kPage = 4096;
// Hardware prefetchers follow one stream per page, so several pages are read side by side.
constexpr std::size_t kGroup = 4 * kPage;

void stream_line(std::byte* to, const std::byte* from) {
  __builtin_prefetch(from + 4 * kLine);
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kLine; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
}

}  // namespace

void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::size_t at = std::min(bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % kLine);
  std::memcpy(to, from, at);
  for (; bytes - at >= kGroup; at += kGroup) {
    for (std::size_t line = at; line < at + kPage; line += kLine) {
#pragma GCC unroll 4
      for (std::size_t page = 0; page < kGroup; page += kPage) {
        stream_line(to + line + page, from + line + page);
      }
    }
  }
  for (; bytes - at >= kLine; at += kLine) stream_line(to + at, from + at);
  std::memcpy(to + at, from + at, bytes - at);
  _mm_sfence();  // Nothing else orders these stores before the news that they are done.
}

#else

void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::memcpy(to, from, bytes);
}

#endif

}  // namespace cudachunk
