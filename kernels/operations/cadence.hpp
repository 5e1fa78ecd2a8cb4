#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/operations/interval.hpp"

namespace cudachunk::kernels {

/// How an operation's outputs follow from its inputs: each group of `in` items gives `out`.
/// From this alone the stage derives what to hold, times, latency, and places in the output.
struct Cadence {
  /// As `in`: the whole run is one group.
  static constexpr std::uint64_t kWholeRun = kEndless;

  /// The items from a group's first to the last that it needs.
  [[nodiscard]] std::uint64_t span() const { return in + lookahead; }
  [[nodiscard]] bool keeps_count() const { return in == 1 && out == 1 && tail == 0; }
  [[nodiscard]] bool is_one_to_one() const { return keeps_count() && lookahead == 0; }
  /// Outputs start at every so manyth item.
  [[nodiscard]] std::uint64_t spacing() const { return step != 0 ? step : in; }

  /// The outputs that the first `items` of a run complete.
  [[nodiscard]] std::uint64_t completed_by(std::uint64_t items) const {
    if (step != 0) return scaled(parts_of(items, step), out, in / step);
    return items < span() ? 0 : ((items - span()) / in + 1) * out;
  }
  /// The outputs that lie before input `item`.
  [[nodiscard]] std::uint64_t outputs_before(std::uint64_t item) const {
    if (step != 0) return completed_by(item);
    return item / in * out + parts_of(item % in * out, in);
  }
  /// Those that a run of so many items has in the end.
  [[nodiscard]] std::uint64_t outputs_of_run(std::uint64_t items) const {
    if (tail == 0 || items == 0) return outputs_before(items);
    return parts_of(items * out + tail, in);
  }
  /// The first item of the group that gives `output`.
  [[nodiscard]] std::uint64_t start_of(std::uint64_t output) const {
    return step != 0 ? scaled(output, in / step, out) * step : output / out * in;
  }
  /// The item after the groups that give so many outputs.
  [[nodiscard]] std::uint64_t end_of(std::uint64_t outputs) const {
    return start_of(step != 0 ? outputs : parts_of(outputs, out) * out);
  }
  /// The items from which a run makes these outputs, as it would if it had all. They start with
  /// a group.
  [[nodiscard]] Interval inputs_of(Interval outputs) const {
    const std::uint64_t first = excess(outputs.first / out, parts_of(history, in)) * in;
    if (outputs.empty()) return {first, first};
    if (step == 0) return {first, start_of(outputs.end - 1) + span()};
    const bool ends_inside_item = outputs.end % out != 0;
    return {first, start_of(outputs.end) + 1 - (ends_inside_item ? 0 : step)};
  }

  /// How many of the first `items` of a run, counted from the last, later outputs still need.
  [[nodiscard]] std::uint64_t needed_after(std::uint64_t items) const {
    return excess(items, excess(start_of(completed_by(items)), history));
  }
  /// How many of them lie beyond every complete group.
  [[nodiscard]] std::uint64_t left_over(std::uint64_t items) const {
    const std::uint64_t next = start_of(completed_by(items));
    return excess(items, next == 0 ? 0 : next + std::max<std::int64_t>(lookahead, 0));
  }

  /// `count * times / over`, whose product may not fit 64 bits.
  [[nodiscard]] static std::uint64_t scaled(std::uint64_t count, std::uint64_t times,
                                            std::uint64_t over) {
    return static_cast<std::uint64_t>(
        std::min<__uint128_t>(__uint128_t{count} * times / over, kEndless));
  }

  std::uint64_t in = 1;
  std::uint64_t out = 1;
  std::uint64_t history = 0;  ///< Items that a group needs before its first.
  /// Items that it needs after its last. Negative if it can do without its own last ones.
  std::int64_t lookahead = 0;
  /// Unless 0, the outputs are cut from the samples of every so manyth item. Each is complete with
  /// its last sample, and need not wait for its group. A seek does not change which items these
  /// are.
  std::uint64_t step = 0;
  /// How much longer than its items a run is, in parts of an item that has `out` of them. It is
  /// `-out` at least.
  std::int64_t tail = 0;
};

}  // namespace cudachunk::kernels
