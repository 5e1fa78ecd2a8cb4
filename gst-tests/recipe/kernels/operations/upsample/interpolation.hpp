#pragma once

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// One index is one channel of one output.
struct Interpolation {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t output = index / in.channels;
    const std::int64_t item = start + static_cast<std::int64_t>(output / factor);
    const float from = in.padded(item, index % in.channels, 0);
    const float to = in.padded(item + 1, index % in.channels, 0);
    const float share = static_cast<float>(output % factor) / static_cast<float>(factor);
    out[index] = from + (to - from) * share;
  }

  Window in;
  std::int64_t start = 0;
  std::size_t factor = 1;
  float* out = nullptr;
};

}  // namespace cudachunk::kernels
