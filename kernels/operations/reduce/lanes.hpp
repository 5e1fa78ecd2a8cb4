// Reducing groups of items in an order that no cut of the input changes.
//
// Item j of a group goes to lane j % lanes. Each lane takes its items in order, and a fixed tree
// then folds the lanes. The totals lie as [group][lane][column]. Each is a double, or an Exact for
// the sums and extremes of integers.
#pragma once

#include <atomic>
#include <limits>
#include <type_traits>

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

enum class Reduction : std::uint8_t { kSum, kMean, kMin, kMax, kRms };

/// It holds the sum of any number of 64-bit integers that a run can have.
__extension__ using Exact = __int128;

struct Lanes {
  template <class Total>
  [[nodiscard]] CUDACHUNK_SHARED Total identity() const {
    auto beyond = static_cast<Total>(Exact{1} << 64);
    if constexpr (std::is_same_v<Total, double>) beyond = std::numeric_limits<double>::infinity();
    if (reduction == Reduction::kMin) return beyond;
    return reduction == Reduction::kMax ? -beyond : 0;
  }

  /// As in NumPy, NaN wins.
  template <class Total>
  [[nodiscard]] CUDACHUNK_SHARED Total combine(Total total, Total x) const {
    bool is_nan = false;
    if constexpr (std::is_same_v<Total, double>) is_nan = std::isnan(x);
    if (reduction == Reduction::kMin) return x < total || is_nan ? x : total;
    if (reduction == Reduction::kMax) return x > total || is_nan ? x : total;
    return total + x;
  }

  Reduction reduction = Reduction::kSum;
  std::uint64_t group = 1;  ///< Items in one.
  std::size_t lanes = 1;    ///< A power of two.
  std::size_t columns = 1;  ///< Numbers in one output item.
};

/// One index is one total of the groups that the chunk touches.
template <class Total>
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
    Total total = resumed ? carried[index] : identity<Total>();
    for (std::uint64_t place = resumed ? begun + ((lane - begun) & (lanes - 1)) : start + lane;
         place < end; place += lanes) {
      total = combine(total, term(place - begun, channel, part));
    }
    totals[index] = total;
  }

  [[nodiscard]] CUDACHUNK_SHARED Total term(std::size_t item, std::size_t channel, int part) const {
    if constexpr (std::is_same_v<Total, Exact>) {
      if (in.encoding.bytes < 8) return in.value<std::int64_t>(item, channel, part);
      const auto word = load<std::uint64_t>(in.at(item, channel));
      if (in.encoding.kind == Encoding::Kind::kSigned) return static_cast<std::int64_t>(word);
      return word;
    } else {
      const auto x = in.value<double>(item, channel, part);
      if (reduction != Reduction::kRms) return x;
      const auto y = in.value<double>(item, channel, 1);
      return x * x + y * y;
    }
  }

  Total* totals = nullptr;
  Items in;
  std::uint64_t begun = 0;         ///< Items of the first group that came before the chunk.
  const Total* carried = nullptr;  ///< Their totals.
};

/// What the output's type has done to results. It lies in pinned memory, where the host may look.
struct Losses {
  int rounded = 0;  ///< An Exact, to another whole number.
  int out_of_range = 0;
};

/// Folds the first `from` lanes of whole groups into the first `to`. One index is one of those
/// totals. Down to one lane, it writes the result instead.
template <class Total>
struct Fold : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t row = to * columns;
    Total* first = totals + index / row * lanes * columns + index % row;
    Total total = *first;
    for (std::size_t k = 1; k < from / to; ++k) total = combine(total, first[k * row]);
    if (to != 1) {
      *first = total;
    } else {
      write(out + index * output.bytes, total);
    }
  }

  CUDACHUNK_SHARED void write(std::uint8_t* place, double total) const {
    if (reduction == Reduction::kMean || reduction == Reduction::kRms)
      total /= static_cast<double>(group);
    const double result = reduction == Reduction::kRms ? std::sqrt(total) : total;
    encode(output, place, result);
    if (losses == nullptr) return;
    const auto stored = decode<double>(output, place);
    if (output.is_integer() ? !(std::abs(stored - result) < 1)
                            : std::isinf(stored) && !std::isinf(result))
      raise(losses->out_of_range);
  }

  CUDACHUNK_SHARED void write(std::uint8_t* place, Exact total) const {
    if (output.is_integer() && output.bytes == 8) {
      const Exact low = output.kind == Encoding::Kind::kSigned ? -(Exact{1} << 63) : 0;
      const Exact high = low + (Exact{1} << 64) - 1;
      const bool kept = low <= total && total <= high;
      if (!kept) raise(losses->out_of_range);
      const Exact nearest = total < low ? low : high;
      store(place, static_cast<std::uint64_t>(kept ? total : nearest));
    } else {
      const auto near = static_cast<double>(total);
      write(place, near);
      if (decode<double>(output, place) != near || static_cast<Exact>(near) != total)
        raise(losses->rounded);
    }
  }

  CUDACHUNK_SHARED static void raise(int& flag) {
#ifdef __CUDA_ARCH__
    flag = 1;
#else
    std::atomic_ref{flag} = 1;
#endif
  }

  Total* totals = nullptr;
  std::size_t from = 1;
  std::size_t to = 1;
  std::uint8_t* out = nullptr;
  Encoding output;
  Losses* losses = nullptr;  ///< It may be null for totals that are doubles.
};

}  // namespace cudachunk::kernels
