#pragma once

#include "kernels/operations/operation.hpp"
#include "kernels/operations/tensor/converter.hpp"

namespace cudachunk::kernels {

/// Turns video frames into batches of so many tensors.
[[nodiscard]] std::unique_ptr<Operation> make_tensor(TensorOptions options, std::size_t batch);

}  // namespace cudachunk::kernels
