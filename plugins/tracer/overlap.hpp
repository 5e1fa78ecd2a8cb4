#pragma once

#include <map>
#include <vector>

#include "kernels/runtime/device.hpp"

namespace cudachunk::tracer {

/// Adds up how long several streams worked at once, in bounded memory. Intervals may come out of
/// order, as far as the chunks in flight allow.
class Overlap {
 public:
  void add(Clock::time_point begin, Clock::time_point end);

  /// How long at least that many intervals were open.
  [[nodiscard]] Clock::duration time_with(std::size_t streams) const;

 private:
  void fold_oldest();

  std::map<Clock::time_point, int> edges_;  // The change in the number of open intervals.
  Clock::time_point folded_until_;
  int open_ = 0;                         // At that moment.
  std::vector<Clock::duration> totals_;  // Up to that moment, by the number open.
};

}  // namespace cudachunk::tracer
