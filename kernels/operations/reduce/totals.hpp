// What a reduction knows of some terms. Each kind of total has these members:
//
//     Number, kParts              what it reads of a sample
//     static none()               the total of no terms
//     add(reduction, parts, row)  takes a term, which is the group's `row`th and after those before
//     add(other)                  takes the total of other terms
//     result(reduction, count)
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/operations/reduce/results.hpp"

namespace cudachunk::kernels {

enum class Reduction : std::uint8_t {
  kSum,
  kMean,
  kMin,
  kMax,
  kRms,
  kStd,
  kVar,
  kMedian,
  kArgmin,
  kArgmax,
  kHistogram,
};

template <class Number>
[[nodiscard]] CUDACHUNK_SHARED bool is_nan(Number x) {
  if constexpr (std::is_same_v<Number, double>) return std::isnan(x);
  return false;
}

/// No sample is greater.
template <class Number>
[[nodiscard]] CUDACHUNK_SHARED Number greatest() {
  if constexpr (std::is_same_v<Number, double>) return std::numeric_limits<double>::infinity();
  return static_cast<Number>(Exact{1} << 64);
}

/// A double, or for integers an Exact, as are the numbers of the extremes.
template <class Value>
struct Sum {
  using Number = Value;
  static constexpr int kParts = 1;

  [[nodiscard]] CUDACHUNK_SHARED static Sum none() { return {}; }

  CUDACHUNK_FOLDED void add(Reduction /*reduction*/, std::array<Number, 1> x,
                            std::uint64_t /*row*/) {
    value += x[0];
  }
  CUDACHUNK_FOLDED void add(Sum other) { value += other.value; }

  [[nodiscard]] CUDACHUNK_SHARED Number result(Reduction reduction, std::uint64_t count) const {
    if constexpr (std::is_same_v<Number, double>) {
      if (reduction == Reduction::kMean) return value / static_cast<double>(count);
    }
    return value;
  }

  Number value = 0;
};

/// As in NumPy, NaN wins.
template <class Value>
struct Extreme {
  using Number = Value;
  static constexpr int kParts = 1;

  [[nodiscard]] CUDACHUNK_SHARED static Extreme none() { return {greatest<Number>()}; }

  CUDACHUNK_FOLDED void add(Reduction reduction, std::array<Number, 1> x, std::uint64_t /*row*/) {
    add({reduction == Reduction::kMax ? -x[0] : x[0]});
  }
  CUDACHUNK_FOLDED void add(Extreme other) {
    least = other.least < least || is_nan(other.least) ? other.least : least;
  }

  [[nodiscard]] CUDACHUNK_SHARED Number result(Reduction reduction, std::uint64_t /*count*/) const {
    return reduction == Reduction::kMax ? -least : least;
  }

  Number least;  ///< Negated, for the greatest.
};

/// For the root mean square.
template <int Parts>
struct Squares {
  using Number = double;
  static constexpr int kParts = Parts;

  [[nodiscard]] CUDACHUNK_SHARED static Squares none() { return {}; }

  CUDACHUNK_FOLDED void add(Reduction /*reduction*/, std::array<double, Parts> x,
                            std::uint64_t /*row*/) {
    sum += Parts == 1 ? x[0] * x[0] : x[0] * x[0] + x[Parts - 1] * x[Parts - 1];
  }
  CUDACHUNK_FOLDED void add(Squares other) { sum += other.sum; }

  [[nodiscard]] CUDACHUNK_SHARED double result(Reduction /*reduction*/, std::uint64_t count) const {
    return std::sqrt(sum / static_cast<double>(count));
  }

  double sum = 0;
};

/// For the variance. The sums are of the distances from the first term, so that a mean far from
/// zero cancels no digits.
template <int Parts>
struct Moments {
  using Number = double;
  static constexpr int kParts = Parts;

  [[nodiscard]] CUDACHUNK_SHARED static Moments none() { return {}; }

  CUDACHUNK_FOLDED void add(Reduction /*reduction*/, std::array<double, Parts> x,
                            std::uint64_t /*row*/) {
    if (count++ == 0) origin = x;
    for (int part = 0; part < Parts; ++part) {
      const double distance = x[part] - origin[part];
      sums[part] += distance;
      squares += distance * distance;
    }
  }

  /// It must have had a term, unless `other` has had none.
  CUDACHUNK_FOLDED void add(const Moments& other) {
    if (other.count == 0) return;
    const auto weight = static_cast<double>(other.count);
    for (int part = 0; part < Parts; ++part) {
      const double shift = other.origin[part] - origin[part];
      squares += shift * (2 * other.sums[part] + weight * shift);
      sums[part] += other.sums[part] + weight * shift;
    }
    squares += other.squares;
    count += other.count;
  }

  [[nodiscard]] CUDACHUNK_SHARED double result(Reduction reduction, std::uint64_t terms) const {
    const auto weight = static_cast<double>(terms);
    double variance = squares / weight;
    for (const double sum : sums) variance -= sum / weight * (sum / weight);
    variance = std::max(variance, 0.0);  // A NaN stays.
    return reduction == Reduction::kStd ? std::sqrt(variance) : variance;
  }

  std::uint64_t count = 0;
  std::array<double, Parts> origin{};
  std::array<double, Parts> sums{};
  double squares = 0;
};

/// An extreme and its place. As in NumPy, the first NaN wins, or else the first of equals.
template <class Value>
struct Located {
  using Number = Value;
  static constexpr int kParts = 1;
  static constexpr std::uint64_t kNowhere = ~std::uint64_t{0};

  [[nodiscard]] CUDACHUNK_SHARED static Located none() { return {greatest<Number>(), kNowhere}; }

  CUDACHUNK_FOLDED void add(Reduction reduction, std::array<Number, 1> x, std::uint64_t row) {
    const Number value = reduction == Reduction::kArgmax ? -x[0] : x[0];
    if ((!(value >= least) && !is_nan(least)) || place == kNowhere) *this = {value, row};
  }

  CUDACHUNK_FOLDED void add(const Located& other) {
    if (other.least > least) return;
    const bool ties = other.least == least || (is_nan(least) && is_nan(other.least));
    if (ties ? other.place < place : !is_nan(least)) *this = other;
  }

  [[nodiscard]] CUDACHUNK_SHARED Exact result(Reduction /*reduction*/,
                                              std::uint64_t /*count*/) const {
    return place;
  }

  Number least;  ///< Negated, for the greatest.
  std::uint64_t place;
};

}  // namespace cudachunk::kernels
