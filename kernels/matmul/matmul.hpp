#pragma once

#include <memory>

#include "kernels/matmul/product.hpp"
#include "kernels/series/series.hpp"

namespace cudachunk::kernels {

/// Each run of `shape.inner` channels times the row-major `matrix`. Its cadence is 1 to 1.
[[nodiscard]] std::unique_ptr<SeriesOperation> make_matmul(const ProductShape& shape,
                                                           const Numbers& matrix,
                                                           const std::shared_ptr<Device>& device,
                                                           Stream& stream);

}  // namespace cudachunk::kernels
