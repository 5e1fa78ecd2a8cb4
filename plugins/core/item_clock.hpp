#pragma once

#include <cstdint>
#include <deque>

#include "plugins/core/owned.hpp"

namespace cudachunk {

/// The times of a run's items, for a stage whose outputs start at every `step`th of them.
class ItemClock {
 public:
  ItemClock() = default;
  /// `rate` is that of audio. With 0, the items of a buffer share its duration evenly.
  ItemClock(int rate, std::uint64_t step) : rate_{rate}, step_{step} {}

  /// Notes a buffer of `count` items, from number `first` on.
  void note(GstBuffer* buffer, std::uint64_t first, std::uint64_t count);

  /// Gives `output` the span of the items from `first`, which must not go back, to `end`.
  void stamp(GstBuffer* output, std::uint64_t first, std::uint64_t end);

 private:
  struct Mark {
    std::uint64_t first = 0;
    std::uint64_t count = 1;
    GstClockTime pts = GST_CLOCK_TIME_NONE;
    GstClockTime duration = GST_CLOCK_TIME_NONE;
  };

  [[nodiscard]] GstClockTime time_by(const Mark& mark, std::uint64_t item) const;

  int rate_ = 0;
  std::uint64_t step_ = 1;
  std::deque<Mark> starts_;  // The buffers in which outputs start that are still to come.
  Mark latest_;
};

}  // namespace cudachunk
