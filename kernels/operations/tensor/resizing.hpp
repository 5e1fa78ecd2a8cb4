// A video frame as a tensor, in one kernel: to RGB, upright, resized, placed and normalised.
#pragma once

#include <algorithm>

#include "kernels/operations/common/tiles.hpp"
#include "kernels/operations/tensor/pixels.hpp"
#include "kernels/picture.hpp"

namespace cudachunk::kernels {

enum class Filter : std::uint8_t { kAntialias, kBicubic, kBilinear, kNearest };

/// One axis of the upright picture.
struct ResizedAxis {
  /// The pixels that make one output, and where they lie on the filter's curve.
  struct Taps {
    int first = 0;
    int end = 0;
    float start = 0;
    float step = 0;
  };

  [[nodiscard]] CUDACHUNK_FOLDED bool covers(int place) const {
    return place >= offset && place - offset < scaled;
  }

  /// For a place in the tensor. There are none where that is padding.
  [[nodiscard]] CUDACHUNK_FOLDED Taps taps(int place) const {
    if (!covers(place)) return {};
    const int output = place - offset;
    if (filter == Filter::kNearest) {
      const auto nearest =
          static_cast<int>((2 * std::int64_t{output} + 1) * length / (2 * std::int64_t{scaled}));
      return {nearest, nearest + 1};
    }
    // A float would misplace the centres in a large frame.
    const double centre = (output + 0.5) * ratio;
    const auto first = static_cast<int>(std::floor(centre - reach + 0.5));
    const auto end = static_cast<int>(std::floor(centre + reach + 0.5));
    const int inside = first < 0 ? 0 : first;
    return {inside, end < length ? end : length, static_cast<float>(inside + 0.5 - centre) * step,
            step};
  }

  [[nodiscard]] CUDACHUNK_FOLDED float weight(const Taps& taps, int pixel) const {
    const float x = std::fabs(taps.start + static_cast<float>(pixel - taps.first) * taps.step);
    if (filter != Filter::kBicubic) return x < 1 ? 1 - x : 0;
    // Keys's cubic, with a = -0.5.
    if (x < 1) return (1.5F * x - 2.5F) * x * x + 1;
    return x < 2 ? ((2.5F - 0.5F * x) * x - 4) * x + 2 : 0;
  }

  Filter filter = Filter::kNearest;
  int length = 0;  ///< In the picture.
  int scaled = 0;
  int offset = 0;
  int places = 0;    ///< In the tensor.
  double ratio = 1;  ///< Pixels for each output.
  double reach = 0;  ///< Of the filter to either side, in pixels.
  float step = 1;    ///< On its curve, from one pixel to the next.
};

/// `(x * scale - mean) / deviation` in float32, and where it goes.
struct Normalisation {
  CUDACHUNK_FOLDED void write(std::size_t place, const Pixel& pixel) const {
    for (int index = 0; index < kMostChannels; ++index) {
      if (index >= channels) break;
      const float x = swaps_red_and_blue && index < 3 ? pixel[2 - index] : pixel[index];
      const float value = (x * scale - mean[index]) / deviation[index];
      const std::size_t sample = place * pixel_stride + index * channel_stride;
      if (encoding.bytes == 1) put<std::uint8_t>(sample, value);
      if (encoding.bytes == 2) put<std::uint16_t>(sample, value);
      if (encoding.bytes == 4) put<std::uint32_t>(sample, value);
      if (encoding.bytes == 8) put<std::uint64_t>(sample, value);
    }
  }

  template <class Word>
  CUDACHUNK_FOLDED void put(std::size_t sample, float value) const {
    Encoding known = encoding;
    known.bytes = sizeof(Word);  // As a constant, it removes most of encode().
    std::array<std::uint8_t, sizeof(std::uint64_t)> word{};
    encode(known, word.data(), value);
    reinterpret_cast<Word*>(to)[sample] = load<Word>(word.data());
  }

  int channels = 0;
  bool swaps_red_and_blue = false;
  float scale = 1;
  Pixel mean{};
  Pixel deviation{1, 1, 1, 1};
  Pixel fill{};
  Encoding encoding;
  std::size_t pixel_stride = 1;  ///< In samples, as is the next.
  std::size_t channel_stride = 1;
  std::uint8_t* to = nullptr;  ///< Aligned for its samples.
};

/// A tile is a rectangle of the tensor. Its threads filter a strip of the picture's rows across,
/// into shared memory, add that strip's share down, and go on to the next. So any ratio fits, and
/// the weights need no table.
template <class Pixels>
struct Resizing {
  static constexpr int kSide = 16;
  static constexpr int kThreads = kSide * kSide;

  struct Sum {
    CUDACHUNK_FOLDED void add(const Pixel& pixel, float share) {
      for (int index = 0; index < kMostChannels; ++index) total[index] += pixel[index] * share;
      weight += share;
    }

    /// Pillow clips what a cubic overshoots after each pass.
    [[nodiscard]] CUDACHUNK_FOLDED Pixel mean(float white, bool to_levels) const {
      const float factor = 1 / weight;
      Pixel pixel{};
      for (int index = 0; index < kMostChannels; ++index) {
        const float value = clipped(total[index] * factor, white);
        pixel[index] = to_levels ? std::floor(value + 0.5F) : value;
      }
      return pixel;
    }

    Pixel total{};
    float weight = 0;
  };

  struct Shared {
    std::array<std::array<Pixel, kSide + 1>, kSide> strip;
  };

  struct Local {
    ResizedAxis::Taps across;
    ResizedAxis::Taps down;
    Sum sum;
  };

  [[nodiscard]] CUDACHUNK_FOLDED std::size_t tiles_across() const {
    return (across.places - 1) / kSide + 1;
  }
  [[nodiscard]] std::size_t tiles() const {
    return tiles_across() * ((down.places - 1) / tile_rows + 1);
  }

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared& shared, Threads& threads) const {
    const int left = static_cast<int>(tile % tiles_across()) * kSide;
    const int top = static_cast<int>(tile / tiles_across()) * tile_rows;
    const auto has_output = [&](int n) {
      return n / kSide < tile_rows && top + n / kSide < down.places &&
             left + n % kSide < across.places;
    };
    threads.each([&](int thread, Local& own) {
      const int column = left + strip_column(thread);
      if (column < across.places) own.across = across.taps(column);
      if (has_output(thread) && across.covers(left + thread % kSide))
        own.down = down.taps(top + thread / kSide);
    });
    const int first = down.taps(std::max(top, down.offset)).first;
    const int last = std::min(top + tile_rows, down.offset + down.scaled) - 1;
    const int end = last < top ? 0 : down.taps(last).end;
    for (int strip = first; strip < end; strip += kSide) {
      threads.each([&](int thread, Local& own) {
        if (const int row = strip + strip_row(thread); row < end && own.across.end != 0)
          shared.strip[strip_row(thread)][strip_column(thread)] = filter_across(own.across, row);
      });
      threads.each([&](int thread, Local& own) { add_down(shared, strip, thread % kSide, own); });
    }
    threads.each([&](int thread, Local& own) {
      if (!has_output(thread)) return;
      const auto row = static_cast<std::size_t>(top) + thread / kSide;
      output.write(row * across.places + left + thread % kSide,
                   own.down.end != 0 ? own.sum.mean(pixels.white, rounds) : output.fill);
    });
  }

  // Neighbouring threads read neighbouring bytes, whichever way the frame is stored.
  [[nodiscard]] CUDACHUNK_FOLDED int strip_column(int thread) const {
    return orientation.transposes ? thread / kSide : thread % kSide;
  }
  [[nodiscard]] CUDACHUNK_FOLDED int strip_row(int thread) const {
    return orientation.transposes ? thread % kSide : thread / kSide;
  }

  CUDACHUNK_FOLDED void add_down(const Shared& shared, int strip, int column, Local& own) const {
    const int end = std::min(own.down.end, strip + kSide);
    for (int row = std::max(own.down.first, strip); row < end; ++row)
      own.sum.add(shared.strip[row - strip][column], down.weight(own.down, row));
  }

  [[nodiscard]] CUDACHUNK_FOLDED Pixel filter_across(const ResizedAxis::Taps& taps, int y) const {
    const auto column_of = [&](int n) {
      return visible.x + (orientation.flips_columns ? visible.width - 1 - n : n);
    };
    const auto row_of = [&](int n) {
      return visible.y + (orientation.flips_rows ? visible.height - 1 - n : n);
    };
    Sum sum;
    // Two loops, so that each finds what depends on `y` only once.
    if (orientation.transposes) {
      for (int x = taps.first; x < taps.end; ++x)
        sum.add(pixels.at(column_of(y), row_of(x)), across.weight(taps, x));
    } else {
      for (int x = taps.first; x < taps.end; ++x)
        sum.add(pixels.at(column_of(x), row_of(y)), across.weight(taps, x));
    }
    return sum.mean(pixels.white, rounds);
  }

  Pixels pixels;
  Rectangle visible;
  Orientation orientation;
  ResizedAxis across;
  ResizedAxis down;
  Normalisation output;
  bool rounds = false;  ///< To whole levels, after each pass.
  int tile_rows = kSide;
};

}  // namespace cudachunk::kernels
