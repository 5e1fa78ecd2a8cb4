#pragma once

#include "kernels/operations/reduce/grouping.hpp"
#include "kernels/operations/reduce/totals.hpp"

namespace cudachunk::kernels {

// Without a `type`, results are as wide as float input, and at least float32. Places and counts
// are int64.

[[nodiscard]] std::unique_ptr<Operation> make_reduce(Reduction reduction, Grouping grouping,
                                                     std::optional<SampleType> type);

[[nodiscard]] std::unique_ptr<Operation> make_median(Grouping grouping,
                                                     std::optional<SampleType> type);

struct Bins {
  std::size_t count;
  double low;
  double high;  ///< It belongs to the last bin.
};

/// An output item has the axes that are kept, and then the bins.
[[nodiscard]] std::unique_ptr<Operation> make_histogram(Grouping grouping, Bins bins);

}  // namespace cudachunk::kernels
