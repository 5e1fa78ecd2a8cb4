#pragma once

#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// Makes `factor` items of each, on the straight line to the next.
[[nodiscard]] std::unique_ptr<Operation> make_upsample(std::size_t factor);

}  // namespace cudachunk::kernels
