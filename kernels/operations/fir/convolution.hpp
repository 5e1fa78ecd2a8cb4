#pragma once

#include <type_traits>

#include "kernels/freestanding.hpp"

namespace cudachunk::kernels {

/// A complex number.
struct alignas(8) Pair {
  float real;
  float imaginary;
};

// These are fused on both back ends, so that they agree bit for bit.
CUDACHUNK_SHARED inline void add_product(float& sum, float x, float tap) {
  sum = std::fma(x, tap, sum);
}
CUDACHUNK_SHARED inline void add_product(Pair& sum, Pair x, float tap) {
  add_product(sum.real, x.real, tap);
  add_product(sum.imaginary, x.imaginary, tap);
}
CUDACHUNK_SHARED inline void add_product(Pair& sum, float x, Pair tap) { add_product(sum, tap, x); }
CUDACHUNK_SHARED inline void add_product(Pair& sum, Pair x, Pair tap) {
  add_product(sum, x, tap.real);
  add_product(sum, Pair{-x.imaginary, x.real}, tap.imaginary);
}

/// One index is one channel of one output. Each type is float or Pair.
template <class Sample, class Tap>
struct Convolution {
  using Result = std::conditional_t<std::is_same_v<Sample, float>, Tap, Pair>;

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t output = channels == 1 ? index : index / channels;
    const std::size_t channel = index - output * channels;
    const Sample* x = oldest + output * step * channels + channel;
    const Tap* own = taps + channel * tap_stride;
    Result sum{};
    for (int k = length - 1; k >= 0; --k, x += channels) add_product(sum, *x, own[k]);
    out[index] = sum;
  }

  const Sample* oldest;  ///< The first item that the first output needs.
  const Tap* taps;
  Result* out;
  std::size_t channels;
  std::size_t step;
  std::size_t tap_stride;  ///< 0 if the channels share their taps.
  int length;
};

}  // namespace cudachunk::kernels
