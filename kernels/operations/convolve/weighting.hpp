#pragma once

#include "kernels/operations/common/reader.hpp"
#include "kernels/operations/common/walk.hpp"
#include "kernels/operations/edge.hpp"

namespace cudachunk::kernels {

/// The most axes of an item along which one pass has weights.
inline constexpr int kMostWeightedAxes = 4;

/// One weight, and where its sample lies from the output's.
struct alignas(16) Tap {
  std::int64_t offset;  ///< In bytes within an item, where no edge is crossed.
  int time;
  float real;
  float imaginary;
  std::array<int, kMostWeightedAxes> steps;
};

/// A weighted sum of neighbours. One index is one part of one output sample.
struct Weighting {
  struct WeightedAxis {
    Divisor inner;  ///< The samples in one step along it.
    Divisor extent;
    std::int64_t stride;
    int least;  ///< Of the taps' steps, as is the next.
    int most;
  };
  using Places = std::array<std::int64_t, kMostWeightedAxes>;

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const int part = parts == 2 ? static_cast<int>(index % 2) : 0;
    const auto [item, sample] = samples.divide(parts == 2 ? index / 2 : index);
    Places places{};
    bool crosses_edge = false;
    CUDACHUNK_UNROLL
    for (int n = 0; n < kMostWeightedAxes; ++n) {
      if (n >= axis_count) break;
      const WeightedAxis& axis = axes[n];
      places[n] = axis.extent.divide(axis.inner.divide(sample).quotient).remainder;
      crosses_edge = crosses_edge || places[n] + axis.least < 0 ||
                     places[n] + axis.most >= static_cast<std::int64_t>(axis.extent.value());
    }
    const Encoding& encoding = reader.encoding();
    float sum = 0;
    // The imaginary part of a weight multiplies the other part of its sample.
    for (int term = 0; term < weight_parts; ++term) {
      if ((part ^ term) >= encoding.parts) continue;
      const std::int64_t offset = sample * encoding.sample_bytes() + (part ^ term) * encoding.bytes;
      const float share =
          add_up(start + static_cast<std::int64_t>(item), offset, crosses_edge, places, term);
      sum += term > part ? -share : share;
    }
    out[index] = sum * gain;
  }

  [[nodiscard]] CUDACHUNK_FOLDED float add_up(std::int64_t item, std::int64_t offset,
                                              bool crosses_edge, const Places& places,
                                              int term) const {
    const std::uint8_t* own = in.at(item, item_bytes) + offset;
    float sum = 0;
    for (int first = 0; first < tap_count; first += Reader::kBatch) {
      // What counts as zero is read at the output's own place, and left out of the sum.
      Reader::Places from{};
      std::array<float, Reader::kBatch> weights{};
      CUDACHUNK_UNROLL
      for (int k = 0; k < static_cast<int>(Reader::kBatch); ++k) {
        from[k] = own;
        if (first + k >= tap_count) continue;
        const Tap& tap = taps[first + k];
        weights[k] = term == 0 ? tap.real : tap.imaginary;
        if (!crosses_edge && (!spans_time || in.has(item + tap.time))) {
          from[k] = (spans_time ? in.at(item + tap.time, item_bytes) + offset : own) + tap.offset;
        } else if (const std::uint8_t* beyond = across_edges(tap, item, offset, places)) {
          from[k] = beyond;
        } else {
          weights[k] = 0;
        }
      }
      const auto values = reader.read<float>(from);
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < Reader::kBatch; ++k) {
        if (weights[k] != 0) sum = std::fma(values[k], weights[k], sum);
      }
    }
    return sum;
  }

  /// Null for a zero.
  [[nodiscard]] __attribute__((noinline)) CUDACHUNK_SHARED const std::uint8_t* across_edges(
      const Tap& tap, std::int64_t item, std::int64_t offset, Places places) const {
    if (edge == Edge::kConstant && !in.has(item + tap.time)) return nullptr;
    CUDACHUNK_UNROLL
    for (int n = 0; n < kMostWeightedAxes; ++n) {
      if (n >= axis_count) break;
      const auto length = static_cast<std::int64_t>(axes[n].extent.value());
      std::int64_t at = places[n] + tap.steps[n];
      if (!is_inside(at, length)) {
        if (edge == Edge::kConstant) return nullptr;
        at = place_within(edge, at, length);
      }
      offset += (at - places[n]) * axes[n].stride;
    }
    return in.find(edge, item + tap.time, item_bytes) + offset;
  }

  RunItems in{};
  Reader reader;
  std::int64_t start = 0;  ///< The item of the first output.
  std::int64_t item_bytes = 0;
  Divisor samples;  ///< In an item.
  Edge edge = Edge::kReflect;
  std::array<WeightedAxis, kMostWeightedAxes> axes{};
  int axis_count = 0;
  bool spans_time = false;
  const Tap* taps = nullptr;
  int tap_count = 0;
  int weight_parts = 1;
  float gain = 1;
  float* out = nullptr;
  int parts = 1;  ///< Of the output.
};

}  // namespace cudachunk::kernels
