#pragma once

#include <memory>

#include "kernels/series/series.hpp"

namespace cudachunk::kernels {

struct FirPlan {
  Numbers taps;  ///< One row of `length` for all channels, or one for each.
  int length = 1;
  bool complex_taps = false;
  bool complex_input = false;
  std::size_t decimation = 1;
};

/// Its cadence has the step `decimation` and the span 1.
[[nodiscard]] std::unique_ptr<SeriesOperation> make_fir(const FirPlan& plan,
                                                        const std::shared_ptr<Device>& device,
                                                        Stream& stream);

}  // namespace cudachunk::kernels
