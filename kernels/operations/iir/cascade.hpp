#pragma once

#include <array>

#include "kernels/operations/iir/double_double.hpp"

namespace cudachunk::kernels {

/// The real numbers that a filter's state may have.
inline constexpr int kMostStates = 64;

/// Sections of one order, each in the transposed direct form II, as SciPy runs them.
struct Cascade {
  /// A number of `Parts`, of which there are 2 if the coefficients are complex.
  template <class T, int Parts>
  using Value = std::array<T, Parts>;

  /// Takes one sample, and returns its output. `state` has `order` values for each section.
  template <class T, int Parts>
  CUDACHUNK_FOLDED Value<T, Parts> step(Value<T, Parts> x, Value<T, Parts>* state) const {
    const double* coefficient = coefficients;
    const auto plus_next_times = [&](Value<T, Parts> sum, const Value<T, Parts>& factor) {
      for (int part = 0; part < Parts; ++part)
        sum[part] = multiply_add(factor[part], coefficient[0], sum[part]);
      if constexpr (Parts == 2) {
        sum[0] = multiply_add(factor[1], -coefficient[1], sum[0]);
        sum[1] = multiply_add(factor[0], coefficient[1], sum[1]);
      }
      coefficient += Parts;
      return sum;
    };
    for (int section = 0; section < sections; ++section, state += order) {
      const Value<T, Parts> y = plus_next_times(state[0], x);
      for (int k = 1; k <= order; ++k)
        state[k - 1] =
            plus_next_times(plus_next_times(k < order ? state[k] : Value<T, Parts>{}, x), y);
      x = y;
    }
    return x;
  }

  /// For each section: b[0], b[1], -a[1], b[2], -a[2] and so on, all divided by a[0].
  const double* coefficients = nullptr;
  int sections = 1;
  int order = 1;
};

}  // namespace cudachunk::kernels
