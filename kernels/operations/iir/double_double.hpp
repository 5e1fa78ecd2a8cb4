#pragma once

#include "kernels/encoding.hpp"

namespace cudachunk::kernels {

/// A number of about 106 bits, as the sum of two. Dekker, "A floating-point technique for extending
/// the available precision", 1971.
struct alignas(16) DoubleDouble {
  double high;
  double low;
};

/// Without rounding.
CUDACHUNK_FOLDED DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double of_b = sum - a;
  return {sum, (a - (sum - of_b)) + (b - of_b)};
}

/// A sum must be made so before it becomes a factor. Its `high` is then the nearest double.
CUDACHUNK_FOLDED DoubleDouble normalised(DoubleDouble x) { return exact_sum(x.high, x.low); }

CUDACHUNK_FOLDED void add_product(DoubleDouble& sum, DoubleDouble a, DoubleDouble b) {
  const double product = a.high * b.high;
  const double rest =
      std::fma(a.low, b.high, std::fma(a.high, b.low, std::fma(a.high, b.high, -product)));
  const DoubleDouble high = exact_sum(sum.high, product);
  sum = {high.high, sum.low + (high.low + rest)};
}

CUDACHUNK_FOLDED double multiply_add(double a, double b, double sum) { return std::fma(a, b, sum); }
CUDACHUNK_FOLDED DoubleDouble multiply_add(DoubleDouble a, double b, DoubleDouble sum) {
  add_product(sum, a, {b, 0});
  return normalised(sum);
}

}  // namespace cudachunk::kernels
