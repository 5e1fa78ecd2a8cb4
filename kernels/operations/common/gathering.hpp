#pragma once

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// Makes dense floats of a chunk's items. One index is one sample.
struct Gathering {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t item = from.channels == 1 ? index : index / from.channels;
    for (int part = 0; part < parts; ++part) {
      to[index * parts + part] =
          from.padded(static_cast<std::int64_t>(item), index - item * from.channels, part);
    }
  }

  Window from;
  float* to = nullptr;
  int parts = 1;
};

}  // namespace cudachunk::kernels
