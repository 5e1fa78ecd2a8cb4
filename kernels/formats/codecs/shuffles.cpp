#include "kernels/formats/codecs/shuffles.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace cudachunk::store {
namespace {

constexpr std::size_t kLanes = 16;
using Vector = std::uint8_t __attribute__((vector_size(kLanes)));

// Writes the first byte of each row, then the second of each, and so on.
template <std::size_t Rows>
void interleave(std::array<Vector, Rows> rows, std::byte* to) {
#pragma GCC unroll 6
  for (std::size_t round = 1; round < Rows; round *= 2) {
    std::array<Vector, Rows> next;
#pragma GCC unroll 32
    for (std::size_t n = 0; n < Rows / 2; ++n) {
      const Vector a = rows[n];
      const Vector b = rows[n + Rows / 2];
      next[2 * n] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      next[2 * n + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                14, 30, 15, 31);
    }
    rows = next;
  }
  std::memcpy(to, rows.data(), sizeof rows);
}

// As in unshuffle_eight(), but between the rows, and in each lane at once.
template <std::size_t Distance, std::uint8_t Mask, std::size_t Rows>
void exchange_bits(std::array<Vector, Rows>& rows) {
  constexpr std::size_t kApart = Distance * Rows / 8;
#pragma GCC unroll 64
  for (std::size_t n = 0; n < Rows; ++n) {
    if ((n & kApart) != 0) continue;
    const Vector differences = (rows[n] >> Distance ^ rows[n + kApart]) & Mask;
    rows[n] ^= differences << Distance;
    rows[n + kApart] ^= differences;
  }
}

// Does as many columns as fill vectors, and returns their number. Each byte of an element has
// `Planes` rows: 1 for a shuffle, and 8 for bitshuffle.
template <std::size_t Planes, std::size_t ElementBytes = 1>
std::size_t unshuffle_vectors(const std::byte* from, std::size_t row_bytes,
                              std::size_t element_bytes, std::byte* to) {
  if (element_bytes != ElementBytes) {
    if constexpr (ElementBytes == 8) {
      return 0;
    } else {
      return unshuffle_vectors<Planes, 2 * ElementBytes>(from, row_bytes, element_bytes, to);
    }
  }
  constexpr std::size_t kRows = Planes * ElementBytes;
  std::size_t column = 0;
  for (; column + kLanes <= row_bytes; column += kLanes) {
    std::array<Vector, kRows> rows;
#pragma GCC unroll 64
    for (std::size_t n = 0; n < kRows; ++n)
      std::memcpy(&rows[n % Planes * ElementBytes + n / Planes], from + n * row_bytes + column,
                  kLanes);
    if constexpr (Planes == 8) {
      exchange_bits<1, 0x55>(rows);
      exchange_bits<2, 0x33>(rows);
      exchange_bits<4, 0x0f>(rows);
    }
    interleave(rows, to + column * kRows);
  }
  return column;
}

}  // namespace

void unshuffle_bytes(ConstBytes from, Bytes to, std::size_t element_bytes) {
  const std::size_t count = from.size() / element_bytes;
  for (auto n = unshuffle_vectors<1>(from.data(), count, element_bytes, to.data()); n < count;
       ++n) {
    for (std::size_t byte = 0; byte < element_bytes; ++byte)
      to[n * element_bytes + byte] = from[byte * count + n];
  }
  std::ranges::copy(from.subspan(count * element_bytes), to.data() + count * element_bytes);
}

void unshuffle_bits(ConstBytes from, Bytes to, std::size_t element_bytes) {
  const std::size_t columns = from.size() / element_bytes / 8;
  if (columns == 0) std::ranges::copy(from, to.begin());
  for (auto n = unshuffle_vectors<8>(from.data(), columns, element_bytes, to.data()); n < columns;
       ++n) {
    unshuffle_eight(reinterpret_cast<const std::uint8_t*>(&from[n]), columns, element_bytes,
                    reinterpret_cast<std::uint8_t*>(&to[8 * n * element_bytes]));
  }
}

}  // namespace cudachunk::store
