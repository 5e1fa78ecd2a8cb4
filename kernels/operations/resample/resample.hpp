#pragma once

#include <optional>

#include "kernels/operations/fir/taps.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// Of `up` and `down` in lowest terms. The usual filter is 20 times as long, and must fit
/// kMostTaps.
inline constexpr std::size_t kMostResampling = 200'000;

struct ResampleOptions {
  double rate;  ///< Of the output; 0 to go by the next two.
  std::size_t up;
  std::size_t down;
  std::optional<Taps> taps;
};

/// As scipy.signal.resample_poly.
/// @throws UserError beyond kMostResampling.
[[nodiscard]] std::unique_ptr<Operation> make_resample(ResampleOptions options);

}  // namespace cudachunk::kernels
