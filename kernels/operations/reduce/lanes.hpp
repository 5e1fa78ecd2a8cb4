// Reducing groups of items in an order that no cut of the input changes.
//
// Item j of a group goes to lane j % lanes. Each lane takes its items in order, in float64, and a
// fixed tree then folds the lanes. The totals lie as [group][lane][column].
#pragma once

#include <limits>

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

enum class Reduction : std::uint8_t { kSum, kMean, kMin, kMax, kRms };

struct Lanes {
  [[nodiscard]] CUDACHUNK_SHARED double identity() const {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (reduction == Reduction::kMin) return kInfinity;
    return reduction == Reduction::kMax ? -kInfinity : 0;
  }

  /// As in NumPy, NaN wins.
  [[nodiscard]] CUDACHUNK_SHARED double combine(double total, double x) const {
    if (reduction == Reduction::kMin) return x < total || std::isnan(x) ? x : total;
    if (reduction == Reduction::kMax) return x > total || std::isnan(x) ? x : total;
    return total + x;
  }

  Reduction reduction = Reduction::kSum;
  std::uint64_t group = 1;  ///< Items in one.
  std::size_t lanes = 1;    ///< A power of two.
  std::size_t columns = 1;  ///< Numbers in one output item.
  double* totals = nullptr;
};

/// One index is one total of the groups that the chunk touches.
struct Accumulation : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t column = index % columns;
    const std::size_t lane = index / columns % lanes;
    const std::uint64_t start = index / columns / lanes * group;
    const bool paired = columns != in.channels;
    const std::size_t channel = paired ? column / 2 : column;
    const int part = paired ? static_cast<int>(column % 2) : 0;

    // Places count from the start of the chunk's first group.
    const bool resumed = start < begun;
    const std::uint64_t end = start + group < begun + in.count ? start + group : begun + in.count;
    double total = resumed ? carried[index] : identity();
    for (std::uint64_t place = resumed ? begun + ((lane - begun) & (lanes - 1)) : start + lane;
         place < end; place += lanes) {
      auto x = in.value<double>(place - begun, channel, part);
      if (reduction == Reduction::kRms) {
        const auto y = in.value<double>(place - begun, channel, 1);
        x = x * x + y * y;
      }
      total = combine(total, x);
    }
    totals[index] = total;
  }

  Items in;
  std::uint64_t begun = 0;          ///< Items of the first group that came before the chunk.
  const double* carried = nullptr;  ///< Their totals.
};

/// Folds the first `from` lanes of whole groups into the first `to`. One index is one of those
/// totals. Down to one lane, it writes the result instead.
struct Fold : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t row = to * columns;
    double* first = totals + index / row * lanes * columns + index % row;
    double total = *first;
    for (std::size_t k = 1; k < from / to; ++k) total = combine(total, first[k * row]);
    if (to != 1) {
      *first = total;
      return;
    }
    if (reduction == Reduction::kMean || reduction == Reduction::kRms)
      total /= static_cast<double>(group);
    if (reduction == Reduction::kRms) total = std::sqrt(total);
    if (wide) {
      reinterpret_cast<double*>(out)[index] = total;
    } else {
      reinterpret_cast<float*>(out)[index] = static_cast<float>(total);
    }
  }

  std::size_t from = 1;
  std::size_t to = 1;
  std::uint8_t* out = nullptr;
  bool wide = false;  ///< The result is float64.
};

}  // namespace cudachunk::kernels
