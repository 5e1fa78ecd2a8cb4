#pragma once

#include <memory>

#include "kernels/reduce/lanes.hpp"

namespace cudachunk::kernels {

struct ReducePlan {
  Reduction reduction = Reduction::kSum;
  std::uint64_t group = 1;  ///< The cadence's step and span.
  std::size_t columns = 1;  ///< Numbers in one output item: two for each complex one.
  bool wide = false;        ///< The output is float64.
};

/// Its finish() gives the short last group.
[[nodiscard]] std::unique_ptr<SeriesOperation> make_reduce(const ReducePlan& plan,
                                                           const std::shared_ptr<Device>& device,
                                                           Stream& stream);

}  // namespace cudachunk::kernels
