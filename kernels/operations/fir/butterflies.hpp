// One stage of a Fourier transform, on values in registers. The forward stages leave the bins in
// bit-reversed order and the inverse ones take them so, which is all that a convolution needs.
#pragma once

#include <array>
#include <bit>
#include <utility>

#include "kernels/operations/common/pair.hpp"

namespace cudachunk::kernels {

inline constexpr int kMostRadix = 64;

/// The cosines of a quarter turn, in steps of one in kMostRadix.
inline constexpr std::array kCosines{
    1.0F,         0.995184727F, 0.980785280F, 0.956940336F,  0.923879533F, 0.881921264F,
    0.831469612F, 0.773010453F, 0.707106781F, 0.634393284F,  0.555570233F, 0.471396737F,
    0.382683432F, 0.290284677F, 0.195090322F, 0.0980171403F, 0.0F};

template <bool Inverse>
CUDACHUNK_FOLDED Pair directed(Pair root) {
  return Inverse ? conjugate(root) : root;
}

/// By so many of those steps, up to half a turn.
template <int Steps, bool Inverse>
CUDACHUNK_FOLDED Pair rotated(Pair x) {
  constexpr int kQuarter = kMostRadix / 4;
  constexpr float kCosine = Steps <= kQuarter ? kCosines[Steps] : -kCosines[2 * kQuarter - Steps];
  constexpr float kSine = kCosines[Steps <= kQuarter ? kQuarter - Steps : Steps - kQuarter];
  if constexpr (Steps == 0) {
    return x;
  } else if constexpr (Steps == kQuarter) {
    return Inverse ? Pair{-x.imaginary, x.real} : Pair{x.imaginary, -x.real};
  } else {
    return x * directed<Inverse>({kCosine, -kSine});
  }
}

template <int Steps, bool Inverse>
CUDACHUNK_FOLDED void butterfly(Pair& low, Pair& high) {
  const Pair other = Inverse ? rotated<Steps, true>(high) : high;
  high = Inverse ? low - other : rotated<Steps, false>(low - other);
  low = low + other;
}

template <bool Inverse, int... Places>
CUDACHUNK_FOLDED void butterflies(Pair* x, std::integer_sequence<int, Places...>) {
  constexpr int kHalf = sizeof...(Places);
  (butterfly<Places * kMostRadix / 2 / kHalf, Inverse>(x[Places], x[Places + kHalf]), ...);
}

/// The unscaled transform of `Size` values.
template <int Size, bool Inverse>
CUDACHUNK_FOLDED void transform(Pair* x) {
  if constexpr (Size > 1) {
    if (!Inverse) butterflies<false>(x, std::make_integer_sequence<int, Size / 2>{});
    transform<Size / 2, Inverse>(x);
    transform<Size / 2, Inverse>(x + Size / 2);
    if (Inverse) butterflies<true>(x, std::make_integer_sequence<int, Size / 2>{});
  }
}

/// Multiplies each bin by `factor` and the `roots` of the bits in its number.
template <int Size, bool HasFactor>
CUDACHUNK_FOLDED void twiddle(Pair* x, const Pair* roots, Pair factor) {
  if constexpr (Size > 1) {
    twiddle<Size / 2, HasFactor>(x, roots + 1, factor);
    twiddle<Size / 2, true>(x + Size / 2, roots + 1, HasFactor ? factor * *roots : *roots);
  } else if constexpr (HasFactor) {
    *x = *x * factor;
  }
}

/// Splits a transform of `Radix * span` into `Radix` of `span`, or joins them again. A thread has
/// the values that are `span` apart, from `place` on.
struct Split {
  template <int Radix, bool Inverse>
  CUDACHUNK_FOLDED void apply(std::array<Pair, Radix>& x, int place) const {
    constexpr int kBits = std::countr_zero(unsigned{Radix});
    std::array<Pair, kBits + 1> own{};
    CUDACHUNK_UNROLL
    for (int bit = 0; bit < kBits; ++bit) own[bit] = directed<Inverse>(roots[bit * span + place]);
    if (!Inverse) transform<Radix, false>(x.data());
    twiddle<Radix, false>(x.data(), own.data(), {});
    if (Inverse) transform<Radix, true>(x.data());
  }

  /// For each bit of a bin's number and each place: exp(-2j pi 2^bit place / (Radix span)).
  const Pair* roots = nullptr;
  int span = 1;
};

}  // namespace cudachunk::kernels
