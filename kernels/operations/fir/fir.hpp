#pragma once

#include "kernels/formats/npy/array.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// `taps` has one row for all channels, or one for each.
[[nodiscard]] std::unique_ptr<Operation> make_fir(npy::Array taps, std::size_t decimation);

}  // namespace cudachunk::kernels
