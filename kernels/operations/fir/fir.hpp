#pragma once

#include "kernels/formats/npy/array.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

struct FirOptions {
  npy::Array taps;  ///< One row or column for all channels, or a row for each.
  double rate;      ///< That the taps were recorded at; 0 if they do not say.
  std::size_t decimation;
};

[[nodiscard]] std::unique_ptr<Operation> make_fir(FirOptions options);

}  // namespace cudachunk::kernels
