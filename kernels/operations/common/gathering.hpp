// Jobs that make dense copies of the items from `first` on. One index is one sample.
#pragma once

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// Converts them to floats.
struct Gathering {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t item = from.channels == 1 ? index : index / from.channels;
    for (int part = 0; part < parts; ++part) {
      to[index * parts + part] =
          from.padded(first + static_cast<std::int64_t>(item), index - item * from.channels, part);
    }
  }

  Window from;
  std::int64_t first = 0;
  float* to = nullptr;
  int parts = 1;
};

/// Keeps their encoding. All of them must lie in the window.
struct Holding {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t item = index / from.channels;
    const std::size_t bytes = from.encoding.sample_bytes();
    const std::uint8_t* sample =
        from.find(first + static_cast<std::int64_t>(item), index - item * from.channels);
    for (std::size_t at = 0; at < bytes; ++at) to[index * bytes + at] = sample[at];
  }

  Window from;
  std::int64_t first = 0;
  std::uint8_t* to = nullptr;
};

}  // namespace cudachunk::kernels
