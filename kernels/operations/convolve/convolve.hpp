#pragma once

#include "kernels/formats/npy/array.hpp"
#include "kernels/operations/edge.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// scipy.ndimage.convolve. The axes of `weights` are the stream's last.
[[nodiscard]] std::unique_ptr<Operation> make_convolve(const npy::Array& weights, Edge edge);

/// scipy.ndimage.gaussian_filter. One sigma is for all axes, but of video for rows and columns.
[[nodiscard]] std::unique_ptr<Operation> make_gaussian(std::vector<double> sigmas, Edge edge);

}  // namespace cudachunk::kernels
