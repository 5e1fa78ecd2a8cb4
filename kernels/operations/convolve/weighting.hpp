#pragma once

#include "kernels/operations/common/reader.hpp"
#include "kernels/operations/common/walk.hpp"
#include "kernels/operations/edge.hpp"

namespace cudachunk::kernels {

/// The most axes of an item along which one pass has weights.
inline constexpr int kMostWeightedAxes = 4;

/// The weights of a pass are lines along its last weighted axis. This says how far from an output
/// the samples of one lie, along time and along the other axes.
struct WeightLine {
  int time;
  std::array<int, kMostWeightedAxes - 1> steps;
};

/// Null for a zero. It is kept out of the loops that call it, which seldom do.
[[nodiscard]] __attribute__((noinline)) CUDACHUNK_SHARED inline const std::uint8_t* beyond_edge(
    RunItems line, Edge edge, std::int64_t place, std::int64_t stride) {
  return edge == Edge::kConstant ? nullptr : line.find(edge, place, stride);
}

/// A weighted sum of neighbours. One index is one part of a batch of outputs that follow each other
/// along the lines. A window slides over their samples, so that each is read once for all of them.
struct Weighting {
  static constexpr int kBatch = Reader::kBatch;
  using Batch = std::array<float, kBatch>;

  struct OtherAxis {
    Divisor inner;  ///< The samples in one step along it.
    Divisor extent;
    std::int64_t stride;
  };

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const auto [rest, number] = inner.divide(index);
    const auto [outer, tile] = tiles.divide(rest);
    const auto first = static_cast<std::int64_t>(tile) * kBatch;
    const int count = static_cast<int>(std::min(extent - first, std::int64_t{kBatch}));
    // The first float of the output's whole line.
    const std::size_t origin = outer * extent * inner.value() + number;
    const int part = parts == 2 ? static_cast<int>(origin % 2) : 0;
    const auto [item, sample] = samples.divide(parts == 2 ? origin / 2 : origin);
    const Encoding& encoding = reader.encoding();

    // The imaginary part of a weight multiplies the other part of its sample.
    Batch sums{};
    for (int term = 0; term < weight_parts; ++term) {
      if ((part ^ term) >= encoding.parts) continue;
      const std::int64_t offset = sample * encoding.sample_bytes() + (part ^ term) * encoding.bytes;
      for (int n = 0; n < line_count; ++n) {
        RunItems line{};
        if (!find_line(lines[n], start + static_cast<std::int64_t>(item), sample, offset, line))
          continue;
        slide(line, first + least + (along_time ? start : 0), count,
              weights + (n * weight_parts + term) * length, term > part ? -1.0F : 1.0F, sums);
      }
    }
    CUDACHUNK_UNROLL
    for (int k = 0; k < kBatch; ++k) {
      if (k < count) out[origin + (first + k) * inner.value()] = output_of(sums[k]);
    }
  }

  /// The samples that a line of weights slides over, as the items of a run. False if all are zero.
  CUDACHUNK_FOLDED bool find_line(const WeightLine& at, std::int64_t item, std::uint64_t sample,
                                  std::int64_t offset, RunItems& line) const {
    if (along_time) {
      line = in;
      if (in.count != 0) line.data += offset;
      if (in.held_end != nullptr) line.held_end += offset;
      return true;
    }
    for (int n = 0; n < axis_count; ++n) {
      const OtherAxis& axis = axes[n];
      const auto size = static_cast<std::int64_t>(axis.extent.value());
      const auto own = static_cast<std::int64_t>(
          axis.extent.divide(axis.inner.divide(sample).quotient).remainder);
      std::int64_t place = own + at.steps[n];
      if (!is_inside(place, size)) {
        if (edge == Edge::kConstant) return false;
        place = place_within(edge, place, size);
      }
      offset += (place - own) * axis.stride;
    }
    if (edge == Edge::kConstant && !in.has(item + at.time)) return false;
    line.data = in.find(edge, item + at.time, item_bytes) + offset;
    line.count = extent;
    return true;
  }

  /// As in SciPy, a weight of zero is left out, so that it spreads no NaN.
  CUDACHUNK_FOLDED void slide(const RunItems& line, std::int64_t first, int count,
                              const float* own_weights, float sign, Batch& sums) const {
    const std::int64_t last = first + count + length - 2;
    Batch earlier{};
    for (int tap = -kBatch; tap < length; tap += kBatch) {
      const std::int64_t next = first + tap + kBatch;
      const Batch later = next <= last ? read(line, next, last) : Batch{};
      CUDACHUNK_UNROLL
      for (int n = 0; n < kBatch; ++n) {
        const float weight = tap >= 0 && tap + n < length ? sign * own_weights[tap + n] : 0;
        if (weight == 0) continue;
        CUDACHUNK_UNROLL
        for (int k = 0; k < kBatch; ++k) {
          const int at = (n + k) % kBatch;
          sums[k] = std::fma(n + k < kBatch ? earlier[at] : later[at], weight, sums[k]);
        }
      }
      earlier = later;
    }
  }

  /// Samples after `last` are not needed, and may not be there.
  [[nodiscard]] CUDACHUNK_FOLDED Batch read(const RunItems& line, std::int64_t first,
                                            std::int64_t last) const {
    const std::int64_t end = first + kBatch;
    Reader::Places places{};
    unsigned zeros = 0;
    if (line.has(first) && end <= (first < 0 ? 0 : line.count)) {
      const std::uint8_t* at = line.at(first, stride);
      CUDACHUNK_UNROLL
      for (int k = 0; k < kBatch; ++k) places[k] = at + k * stride;
    } else {
      CUDACHUNK_UNROLL
      for (int k = 0; k < kBatch; ++k) {
        const std::int64_t place = std::min(first + k, last);
        places[k] =
            line.has(place) ? line.at(place, stride) : beyond_edge(line, edge, place, stride);
        if (places[k] != nullptr) continue;
        places[k] = line.at(line.count - 1, stride);
        zeros |= 1U << k;
      }
    }
    Batch values = reader.read<float>(places);
    CUDACHUNK_UNROLL
    for (int k = 0; k < kBatch; ++k) values[k] = (zeros >> k & 1) != 0 ? 0 : values[k];
    return values;
  }

  /// The sign of a zero sum depends on whether zeros beyond an edge were added. Adding 0 drops it.
  [[nodiscard]] CUDACHUNK_FOLDED float output_of(float sum) const {
    return std::fma(sum, gain, 0.0F);
  }

  RunItems in{};
  Reader reader;
  std::int64_t start = 0;  ///< The item of the first output.
  std::int64_t item_bytes = 0;
  Divisor samples;  ///< In an item.
  Edge edge = Edge::kReflect;

  // The axis of the lines.
  bool along_time = true;
  std::int64_t extent = 1;  ///< Of the output.
  std::int64_t stride = 0;  ///< In the input.
  Divisor tiles;            ///< The batches along it.
  Divisor inner;            ///< The output's floats in one step along it.
  int length = 1;           ///< Of a line.
  int least = 0;            ///< The step from an output to the sample of a line's first weight.

  std::array<OtherAxis, kMostWeightedAxes - 1> axes{};
  int axis_count = 0;
  const WeightLine* lines = nullptr;
  int line_count = 0;
  const float* weights = nullptr;  ///< As [line][part][place].
  int weight_parts = 1;
  float gain = 1;
  float* out = nullptr;
  int parts = 1;  ///< Of the output.
};

/// The same sums, bit for bit, for real weights along time and a chunk with too few items to fill a
/// batch. One index is a batch of floats of one output item. They lie a warp apart, so that
/// neighbouring threads read neighbouring samples. The pass's `tiles` are an item's indices.
struct ItemWeighting {
  using Batch = Weighting::Batch;
  static constexpr int kBatch = Weighting::kBatch;
  static constexpr int kWarp = 32;
  static constexpr int kSpan = kWarp * kBatch;  ///< The floats of a warp's batches.

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const auto [item, tile] = pass.tiles.divide(index);
    const std::uint64_t floats = pass.inner.value();
    const std::size_t first = tile / kWarp * kSpan + tile % kWarp;
    if (first >= floats) return;
    const int left = static_cast<int>(std::min(floats - first, std::uint64_t{kSpan}));
    const int bytes = pass.reader.encoding().bytes;
    Batch sums{};
    for (int tap = 0; tap < pass.length; ++tap) {
      const std::int64_t place = pass.start + static_cast<std::int64_t>(item) + pass.least + tap;
      const std::uint8_t* from = pass.in.has(place)
                                     ? pass.in.at(place, pass.stride)
                                     : beyond_edge(pass.in, pass.edge, place, pass.stride);
      if (pass.weights[tap] == 0 || from == nullptr) continue;
      Reader::Places places{};
      CUDACHUNK_UNROLL
      for (int k = 0; k < kBatch; ++k)
        places[k] = from + first * bytes + (k * kWarp < left ? k * kWarp * bytes : 0);
      const Batch values = pass.reader.read<float>(places);
      CUDACHUNK_UNROLL
      for (int k = 0; k < kBatch; ++k) sums[k] = std::fma(values[k], pass.weights[tap], sums[k]);
    }
    CUDACHUNK_UNROLL
    for (int k = 0; k < kBatch; ++k) {
      if (k * kWarp < left) pass.out[item * floats + first + k * kWarp] = pass.output_of(sums[k]);
    }
  }

  Weighting pass;
};

}  // namespace cudachunk::kernels
