#pragma once

#include "kernels/operations/common/reader.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

/// A chunk as a reduction sees it: a table with a column for each number of an output item, and a
/// row for each place along time and the reduced axes. Each `group` of rows gives an output.
struct Terms {
  /// Rows count from the start of the chunk's first group. `at` is the top of a column.
  /// Gives the addresses of a batch, `step` rows apart, and null for those from `end` on.
  [[nodiscard]] CUDACHUNK_FOLDED Reader::Places places(const std::uint8_t* at, std::uint64_t row,
                                                       std::uint64_t step,
                                                       std::uint64_t end) const {
    std::array<std::uint64_t, Reader::kBatch> numbers{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = row - begun + k * step;
    const auto offsets = down.offsets(numbers);
    Reader::Places all{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k] = numbers[k] < end - begun ? at + offsets[k] : nullptr;
    return all;
  }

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
