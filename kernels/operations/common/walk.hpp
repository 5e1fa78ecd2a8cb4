// From an index to an address, for kernels whose shapes are not known when they are compiled.
#pragma once

#include <array>
#include <vector>

#include "kernels/freestanding.hpp"

namespace cudachunk::kernels {

/// Divides numbers below 2^63 by multiplying, which is several times faster on a GPU.
class Divisor {
 public:
  struct Division {
    std::uint64_t quotient;
    std::uint64_t remainder;
  };

  Divisor() = default;
  explicit Divisor(std::uint64_t value);

  [[nodiscard]] CUDACHUNK_SHARED std::uint64_t value() const { return value_; }

  [[nodiscard]] CUDACHUNK_SHARED Division divide(std::uint64_t number) const {
    const std::uint64_t quotient =
        (static_cast<std::uint64_t>(Wide{number} * factor_ >> 64) + number) >> shift_;
    return {quotient, number - quotient * value_};
  }

 private:
  using Wide = __uint128_t;

  std::uint64_t value_ = 1;
  std::uint64_t factor_ = 0;
  int shift_ = 0;
};

struct Axis {
  std::size_t extent;
  std::int64_t stride;  ///< In bytes.
};

/// Outermost first.
using Axes = std::vector<Axis>;

/// The same places in the same order, on as few axes as possible. The first axis is kept, so that
/// its extent may be unknown.
[[nodiscard]] Axes merged(const Axes& axes);

/// The places of a strided array, in row-major order. An index may go on past the first axis' end.
class Walk {
 public:
  Walk() = default;
  explicit Walk(const Axes& axes);

  [[nodiscard]] CUDACHUNK_SHARED std::int64_t offset(std::uint64_t index) const {
    std::int64_t sum = 0;
    CUDACHUNK_ROLLED
    for (int axis = 0; axis < inner_count_; ++axis) {
      const auto [quotient, remainder] = extents_[axis].divide(index);
      sum += static_cast<std::int64_t>(remainder) * strides_[axis];
      index = quotient;
    }
    return sum + static_cast<std::int64_t>(index) * outer_stride_;
  }

  /// Whether the offset of a sum of indices is the sum of theirs.
  [[nodiscard]] CUDACHUNK_SHARED bool is_linear() const { return inner_count_ == 0; }

 private:
  static constexpr std::size_t kMostInner = 9;  // An item's axes, and the words of a sample.

  int inner_count_ = 0;
  std::int64_t outer_stride_ = 0;
  std::array<Divisor, kMostInner> extents_{};  // Innermost first, as are the next.
  std::array<std::int64_t, kMostInner> strides_{};
};

}  // namespace cudachunk::kernels
