#pragma once

#include "kernels/operations/operation.hpp"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels {

/// One output for each `group` items, which may be Cadence::kWholeRun. A short last group counts.
/// Without a `type`, the output is as wide as float input, and at least float32.
[[nodiscard]] std::unique_ptr<Operation> make_reduce(Reduction reduction, std::uint64_t group,
                                                     std::optional<SampleType> type);

}  // namespace cudachunk::kernels
