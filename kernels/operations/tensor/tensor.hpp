#pragma once

#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

struct TensorOptions {
  /// Whether `type`, `scale` and `means` are those that suit frames of 8 bits.
  [[nodiscard]] bool expects_bytes() const;

  SampleType type;  ///< A real one.
  bool channels_first;
  float scale;               ///< 0 maps white to 1 for floats and to 255 for uint8, and else is 1.
  std::vector<float> means;  ///< None, one for all channels, or one for each; as is the next.
  std::vector<float> deviations;
  int channels;  ///< 0 is as many as those list, else all of the frame's.
  std::size_t batch;
};

/// Turns RGB or gray frames into batches of `(x * scale - mean) / deviation`.
[[nodiscard]] std::unique_ptr<Operation> make_tensor(TensorOptions options);

}  // namespace cudachunk::kernels
