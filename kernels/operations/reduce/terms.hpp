#pragma once

#include "kernels/operations/common/reader.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

/// A chunk as a reduction sees it: a table with a column for each number of an output item, and a
/// row for each place along time and the reduced axes. Each `group` of rows gives an output.
struct Terms {
  /// Calls `take(parts, row)` for the rows of a column from `row` up to `end`, `step` apart. Rows
  /// count from the start of the chunk's first group.
  template <class Number, int Parts, class Take>
  CUDACHUNK_FOLDED void visit(std::size_t column, std::uint64_t row, std::uint64_t step,
                              std::uint64_t end, Take take) const {
    constexpr std::size_t kBatch = Reader::kBatch;
    const std::uint8_t* top = top_of(column);
    Reader::Places places{};
    // Evenly spaced rows are the usual case, and cost only an addition each.
    const std::int64_t stride = down.offset(step);
    const std::uint8_t* at = top + down.offset(row - begun);
    for (; down.is_linear() && row + (kBatch - 1) * step < end; row += kBatch * step) {
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k, at += stride) places[k] = at;
      const auto batch = reader.read_parts<Number, Parts>(places);
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k) take(batch[k], row + k * step);
    }
    for (; row < end; row += kBatch * step) {
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k)
        places[k] = row + k * step < end ? top + down.offset(row + k * step - begun) : top;
      const auto batch = reader.read_parts<Number, Parts>(places);
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; ++k) {
        if (row + k * step < end) take(batch[k], row + k * step);
      }
    }
  }

  /// Columns past the last are those of the next item.
  [[nodiscard]] CUDACHUNK_SHARED const std::uint8_t* top_of(std::size_t column) const {
    return data + across.offset(column);
  }

  /// The rows that the chunk has of its nth group.
  [[nodiscard]] CUDACHUNK_SHARED std::uint64_t first_of(std::uint64_t n) const {
    return n == 0 ? begun : n * group;
  }
  [[nodiscard]] CUDACHUNK_SHARED std::uint64_t end_of(std::uint64_t n) const {
    return (n + 1) * group < begun + rows ? (n + 1) * group : begun + rows;
  }
  [[nodiscard]] std::size_t groups() const { return (begun + rows - 1) / group + 1; }

  const std::uint8_t* data = nullptr;
  Reader reader;
  Walk down;
  Walk across;
  std::size_t columns = 1;
  std::uint64_t group = 1;
  std::uint64_t rows = 0;
  std::uint64_t begun = 0;  ///< Rows of the first group that came before the chunk.
};

}  // namespace cudachunk::kernels
