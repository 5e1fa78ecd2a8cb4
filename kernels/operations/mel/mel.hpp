#pragma once

#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

enum class MelScale : std::uint8_t { kSlaney, kHtk };

struct MelOptions {
  std::size_t bands;
  double fmin;
  double fmax;  ///< 0 for half the rate.
  MelScale scale;
  bool normalizes;  ///< Each band has the same area, rather than the same height.
};

/// Multiplies each half spectrum by the matrix of librosa.filters.mel.
[[nodiscard]] std::unique_ptr<Operation> make_mel(const MelOptions& options);

}  // namespace cudachunk::kernels
