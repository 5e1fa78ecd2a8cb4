#pragma once

#include <algorithm>

#include "kernels/operations/reduce/terms.hpp"

struct CUstream_st;

namespace cudachunk::kernels {

/// Counts terms in bins. One index is one term.
struct Counting {
  using Count = unsigned long long;

  /// The bin whose edges enclose `x`, as numpy.histogram finds it; negative for none.
  [[nodiscard]] CUDACHUNK_FOLDED int bin_of(double x) const {
    if (const bool is_inside = x >= low && x <= high; !is_inside) return -1;
    const double place = (x - low) * scale;
    const int bin = std::min(static_cast<int>(place), bins - 1);
    const double fraction = place - bin;
    return fraction > margin && fraction < 1 - margin ? bin : corrected(x, bin);
  }

  [[nodiscard]] CUDACHUNK_FOLDED int corrected(double x, int bin) const {
    while (x < edges[bin]) --bin;
    while (bin + 1 < bins && x >= edges[bin + 1]) ++bin;
    return bin;
  }

  [[nodiscard]] CUDACHUNK_SHARED Count* counts_of(std::size_t nth, std::size_t column) const {
    return (nth < whole_groups ? whole + nth * terms.columns * bins : partial) + column * bins;
  }

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const auto [row, column] = columns.divide(index);
    const int bin = bin_of(
        decode<double>(terms.reader.encoding(), terms.top_of(column) + terms.down.offset(row)));
    if (bin < 0) return;
    Count* count = counts_of(group.divide(terms.begun + row).quotient, column) + bin;
#ifdef __CUDA_ARCH__
    atomicAdd(count, Count{1});
#else
    ++*count;
#endif
  }

  Terms terms;
  Divisor columns;
  Divisor group;
  int bins = 1;
  const double* edges = nullptr;
  double low = 0;  ///< The first of them, and the last.
  double high = 1;
  double scale = 1;   ///< Bins in a unit.
  double margin = 0;  ///< How far from its place by `scale` an edge may lie, in bins.
  std::size_t whole_groups = 0;
  Count* whole = nullptr;
  Count* partial = nullptr;  ///< Of the group after those.
};

namespace cuda {
/// Does what the job does for every term. Without any, it only loads the kernels.
int count(CUstream_st* stream, const Counting& job);
}  // namespace cuda

}  // namespace cudachunk::kernels
