// Reading a frame's pixels as R, G, B and alpha, each from 0 to white.
#pragma once

#include <array>

#include "kernels/encoding.hpp"

namespace cudachunk::kernels {

inline constexpr int kMostChannels = 4;
using Pixel = std::array<float, kMostChannels>;

template <class T>
[[nodiscard]] CUDACHUNK_FOLDED T clipped(T value, T most) {
  const T positive = value < 0 ? 0 : value;
  return positive > most ? most : positive;
}

/// A frame's components, in samples of one or two bytes. It is under 4 GiB.
struct StoredPixels {
  struct Component {
    const std::uint8_t* first = nullptr;
    unsigned row_stride = 0;  ///< In bytes, as is the next.
    unsigned stride = 0;
  };

  /// Chroma along one axis, with places in eighths of a sample.
  struct ChromaAxis {
    struct Pair {
      int first;
      int second;
      int weight;  ///< Of the second, out of 8.
    };

    [[nodiscard]] CUDACHUNK_FOLDED Pair around(int pixel) const {
      const int place = clipped(pixel * step - lead, last);
      return {place >> 3, (place + 7) >> 3, place & 7};
    }

    int step = 8;  ///< From one pixel to the next.
    int lead = 0;  ///< From the first pixel to the first sample.
    int last = 0;
  };

  template <int kBytes>
  [[nodiscard]] CUDACHUNK_FOLDED int stored(int index, int column, int row) const {
    const Component& from = component[index];
    const std::uint8_t* at = from.first + (row * from.row_stride + column * from.stride);
    if constexpr (kBytes == 1) return *at;
    return (at[big_endian ? 0 : 1] << 8 | at[big_endian ? 1 : 0]) >> shift & mask;
  }

  std::array<Component, kMostChannels> component;
  int channels = 0;
  bool big_endian = false;
  int shift = 0;
  int mask = 0;
  float white = 0;
  float gain = 1;  ///< Takes `mask` to white.

  // The rest is for YUV. The factors give levels of R, G and B.
  ChromaAxis across;
  ChromaAxis down;
  int black = 0;
  int neutral = 0;  ///< Times 64, as interpolated chroma is.
  float luma_factor = 0;
  float v_to_red = 0;
  float u_to_green = 0;
  float v_to_green = 0;
  float u_to_blue = 0;
};

template <int kBytes>
struct RgbPixels : StoredPixels {
  [[nodiscard]] CUDACHUNK_FOLDED Pixel at(int column, int row) const {
    Pixel pixel{};
    for (int index = 0; index < kMostChannels; ++index) {
      if (index < channels)
        pixel[index] = static_cast<float>(stored<kBytes>(index, column, row)) * gain;
    }
    return pixel;
  }
};

template <int kBytes>
struct YuvPixels : StoredPixels {
  [[nodiscard]] CUDACHUNK_FOLDED Pixel at(int column, int row) const {
    const ChromaAxis::Pair x = across.around(column);
    const ChromaAxis::Pair y = down.around(row);
    const auto chroma = [&](int index) {
      const auto in_row = [&](int line) {
        return stored<kBytes>(index, x.first, line) * (8 - x.weight) +
               stored<kBytes>(index, x.second, line) * x.weight;
      };
      return static_cast<float>(in_row(y.first) * (8 - y.weight) + in_row(y.second) * y.weight -
                                neutral);
    };
    const float luma = static_cast<float>(stored<kBytes>(0, column, row) - black) * luma_factor;
    const float u = chroma(1);
    const float v = chroma(2);
    return {clipped(luma + v * v_to_red, white),
            clipped(luma + u * u_to_green + v * v_to_green, white),
            clipped(luma + u * u_to_blue, white),
            channels > 3 ? static_cast<float>(stored<kBytes>(3, column, row)) * gain : 0};
  }
};

}  // namespace cudachunk::kernels
