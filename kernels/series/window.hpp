#pragma once

#include "kernels/series/series.hpp"

namespace cudachunk::kernels {

/// A chunk, and what has been kept of the items before it.
struct Window {
  /// `item` counts from the chunk's first. What is older than the history is 0.
  [[nodiscard]] CUDACHUNK_SHARED float value(std::int64_t item, std::size_t channel,
                                             int part) const {
    if (item >= 0) return now.value<float>(item, channel, part);
    const auto age = static_cast<std::size_t>(-item);
    if (age > kept || part >= now.encoding.parts) return 0;
    return history[((kept - age) * now.channels + channel) * now.encoding.parts + part];
  }

  Series now;
  const float* history = nullptr;
  std::size_t kept = 0;
};

/// Converts the items from `first` on to dense floats. One index is one sample.
struct Gathering {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t channels = from.now.channels;
    const std::size_t item = channels == 1 ? index : index / channels;
    for (int part = 0; part < parts; ++part) {
      to[index * parts + part] =
          from.value(first + static_cast<std::int64_t>(item), index - item * channels, part);
    }
  }

  Window from;
  std::int64_t first = 0;
  float* to = nullptr;
  int parts = 1;
};

}  // namespace cudachunk::kernels
