// Reducing groups of terms in an order that no cut of the input changes.
//
// Row j of a group goes to lane j % lanes. Each lane takes its rows in order, and a fixed tree then
// folds the lanes.
#pragma once

#include "kernels/operations/reduce/terms.hpp"
#include "kernels/operations/reduce/totals.hpp"

namespace cudachunk::kernels {

/// How totals lie in memory, and how threads take them: in the order of the input's samples.
struct Lanes {
  struct Place {
    std::size_t group;
    std::size_t lane;
    std::size_t column;
  };

  /// For threads that take only the first `1 << bits` lanes.
  [[nodiscard]] CUDACHUNK_SHARED Place place_of(std::size_t index, int bits) const {
    const std::size_t mask = (std::size_t{1} << bits) - 1;
    const auto [rest, column] = columns.divide(lanes_last ? index >> bits : index);
    if (lanes_last) return {rest, index & mask, column};
    return {rest >> bits, rest & mask, column};
  }

  [[nodiscard]] CUDACHUNK_SHARED std::size_t slot_of(Place place) const {
    const std::size_t width = columns.value();
    if (lanes_last) return ((place.group * width + place.column) << lane_bits) + place.lane;
    return ((place.group << lane_bits) + place.lane) * width + place.column;
  }

  [[nodiscard]] CUDACHUNK_SHARED std::size_t output_of(Place place) const {
    return place.group * columns.value() + place.column;
  }

  Reduction reduction = Reduction::kSum;
  Divisor columns;
  int lane_bits = 0;
  bool lanes_last = false;
  Results results;
};

/// One index is one total of the groups that the chunk touches. With a single lane, whole groups
/// go straight to the results, and only the last has totals.
template <class Total>
struct Accumulation : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Place place = place_of(index, lane_bits);
    const std::uint64_t lanes = std::uint64_t{1} << lane_bits;
    const std::uint64_t start = place.group * terms.group;
    const std::uint64_t first = terms.first_of(place.group);
    const std::uint64_t end = terms.end_of(place.group);

    Total total = first != start ? carried[index] : Total::none();
    terms.visit<typename Total::Number, Total::kParts>(
        place.column, first + ((start + place.lane - first) & (lanes - 1)), lanes, end,
        [&](auto parts, std::uint64_t row) { total.add(reduction, parts, row - start); });
    if (lanes > 1) {
      totals[index] = total;
    } else if (end - start < terms.group) {
      totals[place.column] = total;
    } else {
      results.write(index, total.result(reduction, terms.group));
    }
  }

  Terms terms;
  Total* totals = nullptr;
  const Total* carried = nullptr;  ///< Those of the rows before the chunk.
};

/// What Accumulation does if there is a single lane, and each item is a group. That is faster for
/// few terms, as in binning, because one index is a batch of outputs, which share the walk down.
template <class Total>
struct Pooling : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    constexpr std::size_t kBatch = Reader::kBatch;
    const std::size_t spacing = (outputs + kBatch - 1) / kBatch;
    Reader::Places tops{};
    std::array<Total, kBatch> totals{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < kBatch; ++k) {
      tops[k] = terms.top_of(index + k * spacing < outputs ? index + k * spacing : index);
      totals[k] = Total::none();
    }
    for (std::uint64_t row = 0; row < terms.group; ++row) {
      const std::int64_t offset = terms.down.offset(row);
      Reader::Places places{};
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k) places[k] = tops[k] + offset;
      const auto batch = terms.reader.read_parts<typename Total::Number, Total::kParts>(places);
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k) totals[k].add(reduction, batch[k], row);
    }
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < kBatch; ++k) {
      if (index + k * spacing < outputs)
        results.write(index + k * spacing, totals[k].result(reduction, terms.group));
    }
  }

  Terms terms;
  std::size_t outputs = 0;
};

/// Folds the first `1 << from` lanes of whole groups into the first `1 << to`. One index is one of
/// those totals. Down to one lane, it writes the result instead.
template <class Total>
struct Fold : Lanes {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Place place = place_of(index, to);
    Total* first = totals + slot_of(place);
    const std::size_t step = slot_of({0, std::size_t{1} << to, 0});
    Total total = *first;
    for (std::size_t k = 1; k < std::size_t{1} << (from - to); ++k) total.add(first[k * step]);
    if (to != 0) {
      *first = total;
    } else {
      results.write(output_of(place), total.result(reduction, count));
    }
  }

  Total* totals = nullptr;
  int from = 0;
  int to = 0;
  std::uint64_t count = 1;  ///< Rows in each group.
};

}  // namespace cudachunk::kernels
