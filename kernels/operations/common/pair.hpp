// Arithmetic on complex floats. It is fused on both back ends, so that they agree bit for bit.
#pragma once

#include "kernels/encoding.hpp"

namespace cudachunk::kernels {

/// A complex number.
struct alignas(8) Pair {
  float real;
  float imaginary;
};

CUDACHUNK_FOLDED Pair conjugate(Pair x) { return {x.real, -x.imaginary}; }
CUDACHUNK_FOLDED Pair operator+(Pair a, Pair b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
CUDACHUNK_FOLDED Pair operator-(Pair a, Pair b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
CUDACHUNK_FOLDED Pair operator*(Pair a, float b) { return {a.real * b, a.imaginary * b}; }
CUDACHUNK_FOLDED Pair operator*(Pair a, Pair b) {
  return {std::fma(a.real, b.real, -a.imaginary * b.imaginary),
          std::fma(a.real, b.imaginary, a.imaginary * b.real)};
}

CUDACHUNK_FOLDED void add_product(float& sum, float x, float tap) { sum = std::fma(x, tap, sum); }
CUDACHUNK_FOLDED void add_product(Pair& sum, Pair x, float tap) {
  add_product(sum.real, x.real, tap);
  add_product(sum.imaginary, x.imaginary, tap);
}
CUDACHUNK_FOLDED void add_product(Pair& sum, float x, Pair tap) { add_product(sum, tap, x); }
CUDACHUNK_FOLDED void add_product(Pair& sum, Pair x, Pair tap) {
  add_product(sum, x, tap.real);
  add_product(sum, Pair{-x.imaginary, x.real}, tap.imaginary);
}

/// Dense float32 or complex64 samples. Real ones drop the imaginary part of what they are given.
struct Floats {
  CUDACHUNK_FOLDED void put(std::size_t index, Pair value) const {
    if (parts == 1) {
      data[index] = value.real;
    } else {
      reinterpret_cast<Pair*>(data)[index] = value;
    }
  }
  [[nodiscard]] CUDACHUNK_FOLDED Pair get(std::size_t index) const {
    return parts == 1 ? Pair{data[index], 0} : reinterpret_cast<const Pair*>(data)[index];
  }

  float* data = nullptr;
  int parts = 1;
};

}  // namespace cudachunk::kernels
