// Reading and writing a number, however a format stores it. Both back ends run this code; in a
// generated kernel the encoding is a constant, and only its own branch is left.
#pragma once

#include "kernels/numeric.hpp"

#ifdef __CUDACC__
#define CUDACHUNK_FOLDED __host__ __device__ __forceinline__
#else
#define CUDACHUNK_FOLDED inline
#endif

namespace cudachunk {

struct Encoding {
  enum class Kind : std::uint8_t { kUnsigned, kSigned, kFloat, kBfloat };

  bool operator==(const Encoding&) const = default;
  CUDACHUNK_SHARED constexpr std::size_t sample_bytes() const {
    return static_cast<std::size_t>(bytes) * parts;
  }
  CUDACHUNK_SHARED constexpr bool is_integer() const {
    return kind == Kind::kUnsigned || kind == Kind::kSigned;
  }

  Kind kind = Kind::kFloat;
  int bytes = 4;  ///< Of one part.
  int parts = 1;  ///< 2 for I and Q.
  int bits = 32;  ///< Of an integer, which lies `shift` bits up in its bytes.
  int shift = 0;
  bool big_endian = false;
  double zero = 0;  ///< The stored value that stands for 0.
};

namespace kernels {

template <class Word>
CUDACHUNK_FOLDED Word reversed(Word word, int bytes) {
  Word result = 0;
  for (int i = 0; i < bytes; ++i) result = result << 8 | (word >> 8 * i & 0xff);
  return result;
}

template <class Word>
CUDACHUNK_FOLDED Word read_word(const Encoding& encoding, const std::uint8_t* from) {
  Word word = *from;
  if (encoding.bytes == sizeof(Word)) {
    word = load<Word>(from);
  } else if (encoding.bytes > 1) {
    word = load<std::uint16_t>(from);
    if (encoding.bytes == 3) word |= Word{from[2]} << 16;
  }
  return encoding.big_endian ? reversed(word, encoding.bytes) : word;
}

template <class Word>
CUDACHUNK_FOLDED void write_word(const Encoding& encoding, std::uint8_t* to, Word word) {
  if (encoding.big_endian) word = reversed(word, encoding.bytes);
  if (encoding.bytes == sizeof(Word)) {
    store(to, word);
  } else if (encoding.bytes == 1) {
    *to = static_cast<std::uint8_t>(word);
  } else {
    store(to, static_cast<std::uint16_t>(word));
    if (encoding.bytes == 3) to[2] = static_cast<std::uint8_t>(word >> 16);
  }
}

/// One part of a sample, as a float or a double; of a narrower integer, also as an int64.
template <class T>
CUDACHUNK_FOLDED T decode(const Encoding& encoding, const std::uint8_t* from) {
  using Kind = Encoding::Kind;
  if (encoding.bytes == 8) {
    const auto word = read_word<std::uint64_t>(encoding, from);
    if (encoding.kind == Kind::kFloat) return static_cast<T>(load<double>(&word));
    return encoding.kind == Kind::kSigned ? static_cast<T>(static_cast<std::int64_t>(word))
                                          : static_cast<T>(word);
  }
  const auto word = read_word<std::uint32_t>(encoding, from);
  const auto half = static_cast<std::uint16_t>(word);
  if (encoding.kind == Kind::kBfloat) return static_cast<T>(Bfloat16::widen(half));
  if (encoding.kind == Kind::kFloat) {
    return static_cast<T>(encoding.bytes == 2 ? Float16::widen(half) : load<float>(&word));
  }
  const std::uint32_t top = word << (32 - encoding.bits - encoding.shift);
  const int spare = 32 - encoding.bits;
  if (encoding.kind == Kind::kSigned)
    return static_cast<T>(static_cast<std::int32_t>(top) >> spare);
  // A float would round the stored value before the zero is taken off.
  if (encoding.bits > 23 && encoding.zero != 0)
    return static_cast<T>(static_cast<double>(top >> spare) - encoding.zero);
  return static_cast<T>(top >> spare) - static_cast<T>(encoding.zero);
}

/// An integer of up to 32 bits, computed in a type `T` that holds it exactly.
template <class T>
CUDACHUNK_FOLDED std::uint32_t integer_word(const Encoding& encoding, T value) {
  const bool is_signed = encoding.kind == Encoding::Kind::kSigned;
  const auto count = static_cast<T>(std::uint64_t{1} << encoding.bits);
  const T low = is_signed ? -count / 2 : 0;
  const T high = low + count - 1;
  const auto zero = static_cast<T>(encoding.zero);
  if (std::isnan(value)) value = 0;
  // Adding a whole zero first would round twice.
  T level = zero == std::rint(zero) ? std::rint(value) + zero : std::rint(value + zero);
  level = level < low ? low : level;
  level = level > high ? high : level;
  const auto word = is_signed ? static_cast<std::uint32_t>(static_cast<std::int32_t>(level))
                              : static_cast<std::uint32_t>(level);
  return word << encoding.shift;
}

/// Stores one part of a sample. It is rounded once, half to even; integers saturate, and NaN
/// gives them 0.
template <class T>
CUDACHUNK_FOLDED void encode(const Encoding& encoding, std::uint8_t* to, T value) {
  using Kind = Encoding::Kind;
  const double wide = value;
  if (encoding.bytes == 8) {
    auto word = load<std::uint64_t>(&wide);
    if (encoding.kind == Kind::kSigned) word = round_to<std::int64_t>(wide);
    if (encoding.kind == Kind::kUnsigned) word = round_to<std::uint64_t>(wide);
    write_word(encoding, to, word);
    return;
  }
  std::uint32_t word = 0;
  auto single = static_cast<float>(value);
  if (encoding.is_integer()) {
    const bool small = encoding.bits <= 16 && encoding.zero == std::rint(encoding.zero);
    word = small ? integer_word(encoding, value) : integer_word(encoding, wide);
  } else if (encoding.bytes == 4) {
    word = load<std::uint32_t>(&single);
  } else {
    if (sizeof(T) > sizeof(float)) single = round_to_odd(wide);
    word = encoding.kind == Kind::kBfloat ? Bfloat16::narrow(single) : Float16::narrow(single);
  }
  write_word(encoding, to, word);
}

}  // namespace kernels
}  // namespace cudachunk
