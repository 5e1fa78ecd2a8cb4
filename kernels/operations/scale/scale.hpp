#pragma once

#include "kernels/operations/operation.hpp"
#include "kernels/operations/scale/launch.hpp"

namespace cudachunk::kernels {

/// Multiplies every sample. `options` is asked for each chunk.
[[nodiscard]] std::unique_ptr<Operation> make_scale(std::function<ScaleOptions()> options);

}  // namespace cudachunk::kernels
