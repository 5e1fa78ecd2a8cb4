#pragma once

#include "kernels/operations/common/signal.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

/// The bins in which a band's weight is not 0.
struct Band {
  int first_bin;
  int bins;
  int first_weight;
};

/// One index is one band of one spectrum.
struct Banding {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Divisor::Division at = count.divide(index);
    const Band band = bands[at.remainder];
    const auto first = static_cast<std::int64_t>(at.quotient * bins) + band.first_bin;
    float sum = 0;
    in.visit<float>(0, [&](auto read) {
      for (int k = 0; k < band.bins; ++k)
        add_product(sum, read(first + k), weights[band.first_weight + k]);
    });
    out[index] = sum;
  }

  Signal in;  ///< The bins of all spectra, in one channel.
  std::size_t bins = 0;
  Divisor count;
  const Band* bands = nullptr;
  const float* weights = nullptr;
  float* out = nullptr;
};

}  // namespace cudachunk::kernels
