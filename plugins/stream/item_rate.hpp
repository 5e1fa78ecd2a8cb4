#pragma once

#include <cstdint>

#include "plugins/format/format.hpp"

namespace cudachunk {

/// Converts between counts of items and times. Without a rate, both come out as 0.
class ItemRate {
 public:
  ItemRate() = default;
  /// So many `items` in so many `seconds`.
  explicit ItemRate(double items, int seconds = 1)
      : items_{items}, period_{static_cast<long double>(GST_SECOND) * seconds} {}
  explicit ItemRate(const Format& format);

  [[nodiscard]] bool is_known() const noexcept { return items_ != 0; }

  /// To the nearest nanosecond; none if that is beyond a GstClockTime.
  [[nodiscard]] GstClockTime time_of(std::uint64_t items) const;
  /// The same, rounded down.
  [[nodiscard]] GstClockTime duration_of(std::uint64_t items) const;
  /// The nearest.
  [[nodiscard]] std::uint64_t item_at(GstClockTime time) const;

 private:
  // A double would lose nanoseconds after some months.
  long double items_ = 0;
  long double period_ = GST_SECOND;
};

}  // namespace cudachunk
