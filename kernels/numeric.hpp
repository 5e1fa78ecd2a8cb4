// Conversions that give the same bits on the host, in our kernels and in generated ones.
#pragma once

#include "kernels/freestanding.hpp"

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <cuda_fp16.h>
#endif

namespace cudachunk::kernels {

/// Reads a value at any address.
template <class T>
CUDACHUNK_SHARED T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Writes a value at any address.
template <class T>
CUDACHUNK_SHARED void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Rounds half to even to an integer type, and saturates. NaN gives 0.
template <class T>
CUDACHUNK_SHARED T round_to(double value) {
  constexpr int kBits = 8 * sizeof(T) - (static_cast<T>(-1) < 0 ? 1 : 0);
  constexpr auto kMax = static_cast<T>(~std::uint64_t{0} >> (64 - kBits));
  constexpr auto kMin = static_cast<T>(~kMax);
  if (std::isnan(value)) return 0;
#ifdef __CUDA_ARCH__
  // One instruction rounds and saturates, and conversions are what limits narrow types.
  if constexpr (sizeof(T) < sizeof(int)) {
    return static_cast<T>(min(max(__double2int_rn(value), int{kMin}), int{kMax}));
  }
#endif
  const double rounded = std::rint(value);
  if (rounded <= static_cast<double>(kMin)) return kMin;
  if (rounded >= static_cast<double>(kMax)) return kMax;
  return static_cast<T>(rounded);
}

/// A float that rounds to either half type as `value` itself would: if inexact, it is odd.
CUDACHUNK_SHARED inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (std::isnan(value) || nearest == value) return nearest;
  const bool too_large = value < 0 ? nearest < value : nearest > value;
  const std::uint32_t bits = (load<std::uint32_t>(&nearest) - (too_large ? 1 : 0)) | 1;
  return load<float>(&bits);
}

/// IEEE binary16, held as its bits.
struct Float16 {
  CUDACHUNK_SHARED static std::uint16_t narrow(float value) {
    // The choice also keeps ptxas 13.0 from storing the low byte of the result as its numeric
    // value.
    return std::isnan(value) ? 0x7fff : nearest(value);
  }

#ifdef __CUDACC_RTC__
  // The toolkit's headers may be absent at run time.
  __device__ static float widen(std::uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  __device__ static std::uint16_t nearest(float value) {
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#elif defined(__CUDACC__)
  CUDACHUNK_SHARED static float widen(std::uint16_t bits) {
    return __half2float(__ushort_as_half(bits));
  }
  CUDACHUNK_SHARED static std::uint16_t nearest(float value) {
    return __half_as_ushort(__float2half_rn(value));
  }
#else
  static float widen(std::uint16_t bits) { return load<_Float16>(&bits); }
  static std::uint16_t nearest(float value) {
    const auto half = static_cast<_Float16>(value);
    return load<std::uint16_t>(&half);
  }
#endif
};

/// The upper half of a float32, held as its bits.
struct Bfloat16 {
  CUDACHUNK_SHARED static float widen(std::uint16_t bits) {
    const std::uint32_t word = std::uint32_t{bits} << 16;
    return load<float>(&word);
  }
  CUDACHUNK_SHARED static std::uint16_t narrow(float value) {
    if (std::isnan(value)) return 0x7fff;
    const auto word = load<std::uint32_t>(&value);
    return static_cast<std::uint16_t>((word + 0x7fff + (word >> 16 & 1)) >> 16);
  }
};

}  // namespace cudachunk::kernels
