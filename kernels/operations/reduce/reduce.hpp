#pragma once

#include "kernels/operations/operation.hpp"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels {

/// One output for each `group` items, which may be Cadence::kWholeRun. A short last group counts.
[[nodiscard]] std::unique_ptr<Operation> make_reduce(Reduction reduction, std::uint64_t group);

}  // namespace cudachunk::kernels
