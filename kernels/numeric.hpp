// Conversions that give the same bits on the host and on the device.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define CUDACHUNK_SHARED __host__ __device__
#else
#define CUDACHUNK_SHARED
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

/// Rounds half to even and saturates. NaN gives 0.
template <std::integral T>
CUDACHUNK_SHARED T round_to(double value) {
  constexpr T kMin = std::numeric_limits<T>::min();
  constexpr T kMax = std::numeric_limits<T>::max();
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

/// IEEE binary16, held as its bits.
struct Float16 {
#ifdef __CUDACC__
  CUDACHUNK_SHARED static float widen(std::uint16_t bits) {
    return __half2float(__ushort_as_half(bits));
  }
  CUDACHUNK_SHARED static std::uint16_t narrow(float value) {
    // The choice also keeps ptxas 13.0 from storing the low byte of the result as its numeric
    // value.
    return std::isnan(value) ? 0x7fff : __half_as_ushort(__float2half_rn(value));
  }
#else
  static float widen(std::uint16_t bits) { return load<_Float16>(&bits); }
  static std::uint16_t narrow(float value) {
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
