// Medians by sorting. The terms of many outputs are sorted as one array, by keys that begin with
// the output's number, so one algorithm serves groups of any size and never waits for the host.
#pragma once

#include "kernels/operations/reduce/results.hpp"
#include "kernels/operations/reduce/terms.hpp"

struct CUstream_st;

namespace cudachunk::kernels {

/// The output's number, and below it 64 bits that sort as the term does, with NaN last.
using SortKey = __uint128_t;

inline constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// One index is one term of the outputs from `first` on.
struct Keying {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    // Neighbouring threads take neighbouring columns, which usually lie together.
    const auto [row, output] = outputs.divide(index);
    const auto [group, column] = columns.divide(first + output);
    const auto x =
        decode<double>(terms.reader.encoding(),
                       terms.top_of(column) + terms.down.offset(group * terms.group + row));
    const auto bits = std::isnan(x) ? ~kSignBit : load<std::uint64_t>(&x);
    keys[index] = SortKey{output} << 64 | ((bits & kSignBit) != 0 ? ~bits : bits | kSignBit);
  }

  Terms terms;
  Divisor columns;
  Divisor outputs;
  std::size_t first = 0;
  SortKey* keys = nullptr;
};

/// One index is one of those outputs.
struct Middle {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const auto term = [&](std::size_t rank) {
      const auto key = static_cast<std::uint64_t>(sorted[index * rows + rank]);
      const std::uint64_t bits = (key & kSignBit) != 0 ? key ^ kSignBit : ~key;
      return load<double>(&bits);
    };
    const double middle =
        rows % 2 == 1 ? term(rows / 2) : (term(rows / 2 - 1) + term(rows / 2)) / 2;
    results.write(first + index, std::isnan(term(rows - 1)) ? term(rows - 1) : middle);
  }

  const SortKey* sorted = nullptr;
  std::size_t rows = 1;
  std::size_t first = 0;
  Results results;
};

struct Sorting {
  SortKey* keys;
  SortKey* spare;  ///< As large.
  std::size_t count;
  int first_bit;  ///< The others do not change the order.
  int end_bit;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
};

namespace cuda {
/// Leaves `keys` pointing at the sorted ones. Without `scratch`, it only sets `scratch_bytes`.
int sort(CUstream_st* stream, Sorting& job);
}  // namespace cuda

}  // namespace cudachunk::kernels
