#pragma once

#include <algorithm>
#include <cstdint>

namespace cudachunk::kernels {

/// How an operation's outputs follow from its inputs: each group of `in` items gives `out`.
/// From this alone the stage derives what to hold, times, latency, and places in the output.
struct Cadence {
  /// As `in`: the whole run is one group.
  static constexpr std::uint64_t kWholeRun = std::uint64_t{1} << 62;

  /// The items from a group's first to the last that it needs.
  [[nodiscard]] std::uint64_t span() const { return in + lookahead; }
  [[nodiscard]] bool is_one_to_one() const { return in == 1 && out == 1 && lookahead == 0; }

  /// The outputs that the first `items` of a run complete.
  [[nodiscard]] std::uint64_t completed_by(std::uint64_t items) const {
    return items < span() ? 0 : ((items - span()) / in + 1) * out;
  }
  /// The outputs that lie before input `item`. So a run of that length has so many in the end.
  [[nodiscard]] std::uint64_t outputs_before(std::uint64_t item) const {
    return item / in * out + (item % in * out + in - 1) / in;
  }
  /// The first item of the group that gives `output`.
  [[nodiscard]] std::uint64_t start_of(std::uint64_t output) const { return output / out * in; }

  /// How many of the first `items` of a run, counted from the last, later outputs still need.
  [[nodiscard]] std::uint64_t needed_after(std::uint64_t items) const {
    const std::uint64_t next = start_of(completed_by(items));
    return items - std::min(items, next - std::min(next, history));
  }
  /// How many of them lie beyond every complete group.
  [[nodiscard]] std::uint64_t left_over(std::uint64_t items) const {
    const std::uint64_t next = start_of(completed_by(items));
    return items - std::min(items, next == 0 ? 0 : next + std::max<std::int64_t>(lookahead, 0));
  }

  std::uint64_t in = 1;
  std::uint64_t out = 1;
  std::uint64_t history = 0;  ///< Items that a group needs before its first.
  /// Items that it needs after its last. Negative if it can do without its own last ones.
  std::int64_t lookahead = 0;
};

}  // namespace cudachunk::kernels
