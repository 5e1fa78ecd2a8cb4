#pragma once

#include "kernels/formats/npy/array.hpp"
#include "kernels/operations/matmul/product.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// `x @ matrix`, over each item's last axis. The matrix has one or two axes.
[[nodiscard]] std::unique_ptr<Operation> make_matmul(npy::Array matrix, Precision precision);

}  // namespace cudachunk::kernels
