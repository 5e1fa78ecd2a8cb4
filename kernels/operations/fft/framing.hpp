#pragma once

#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

[[nodiscard]] CUDACHUNK_SHARED inline std::size_t rolled(std::size_t k, std::size_t roll,
                                                         std::size_t length) {
  return k + roll < length ? k + roll : k + roll - length;
}

/// Lays the input of transforms out as [frame][channel][sample], weighted. One index is one sample.
struct Framing {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t row = index / length;
    const std::size_t k = index - row * length;
    const std::size_t frame = row / from.channels;
    const bool mirrored = real_size != 0 && 2 * k > real_size;
    const std::int64_t item =
        first + static_cast<std::int64_t>(frame * hop +
                                          (mirrored ? real_size - k : rolled(k, roll, length)));
    const std::size_t channel = row - frame * from.channels;
    to[index * parts] = from.padded(item, channel, 0) * weights[k];
    if (parts == 1) return;
    const bool ignored = real_size != 0 && (k == 0 || 2 * k == real_size);
    const float imaginary = ignored ? 0 : from.padded(item, channel, 1) * weights[k];
    to[index * parts + 1] = mirrored ? -imaginary : imaginary;
  }

  Window from;
  std::int64_t first = 0;  ///< The item at which the first frame starts.
  std::size_t hop = 1;
  std::size_t length = 1;
  /// Not 0 for half a spectrum of so many real samples, whose ends can have no imaginary part.
  /// A longer `length` adds the other half.
  std::size_t real_size = 0;
  std::size_t roll = 0;  ///< The sample of a frame that comes first.
  const float* weights = nullptr;
  float* to = nullptr;
  int parts = 1;
};

/// Takes what is wanted of complex transforms. One index is one sample of that.
struct Delivering {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const std::size_t row = index / wanted;
    const float* bin = from + 2 * (row * size + rolled(index - row * wanted, roll, size));
    for (int part = 0; part < parts; ++part) to[index * parts + part] = bin[part];
  }

  const float* from = nullptr;
  std::size_t size = 1;
  std::size_t roll = 0;  ///< The bin that comes first.
  float* to = nullptr;
  std::size_t wanted = 1;  ///< Bins of each transform.
  int parts = 2;
};

}  // namespace cudachunk::kernels
