// The sample types and conversions that a user's kernel gets. docs/kernels.md describes them.
#pragma once

#include "kernels/numeric.hpp"
#include "kernels/operations/kernel/chunk.hpp"

namespace cudachunk {

template <class Format>
struct Narrow {
  Narrow() = default;
  __device__ Narrow(float value) : bits{Format::narrow(value)} {}
  __device__ operator float() const { return Format::widen(bits); }

  std::uint16_t bits;
};

using Float16 = Narrow<kernels::Float16>;
using Bfloat16 = Narrow<kernels::Bfloat16>;

template <class T>
struct Complex {
  T real;
  T imag;
};

template <class T, class U>
inline constexpr bool kSame = false;
template <class T>
inline constexpr bool kSame<T, T> = true;

/// A real value as a sample: rounded half to even, and saturated.
template <class T, class From>
__device__ T convert(From value) {
  if constexpr (kSame<T, float> || kSame<T, double>) {
    return static_cast<T>(value);
  } else if constexpr (kSame<T, Float16> || kSame<T, Bfloat16>) {
    return kSame<From, double> ? kernels::round_to_odd(value) : static_cast<float>(value);
  } else {
    return kernels::round_to<T>(static_cast<double>(value));
  }
}

}  // namespace cudachunk
