#pragma once

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// Gathers a model's input: `count` samples from `first` on, in its type, and then zeros. One index
/// is one sample.
struct Conversion {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    std::uint8_t* sample = to + index * encoding.bytes;
    const std::uint8_t* source =
        index < count ? from.find(first + static_cast<std::int64_t>(index), 0) : nullptr;
    if (source == nullptr || is_copy) {
      for (int n = 0; n < encoding.bytes; ++n) sample[n] = source != nullptr ? source[n] : 0;
    } else {
      encode(encoding, sample, decode<double>(from.encoding, source) * gain);
    }
  }

  Window from;  ///< Each sample is an item.
  std::int64_t first = 0;
  std::size_t count = 0;
  double gain = 1;
  bool is_copy = false;
  Encoding encoding;
  std::uint8_t* to = nullptr;
};

}  // namespace cudachunk::kernels
