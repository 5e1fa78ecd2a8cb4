#pragma once

#include <cstdint>
#include <deque>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// GAP events that wait for outputs which start before them. A GAP tells downstream that no earlier
/// data will come, so it must not overtake those.
class WaitingGaps {
 public:
  /// The event may leave once the run has given `outputs`. Those that wait for the same output are
  /// merged, since it spans them all.
  void add(EventPtr gap, std::uint64_t outputs);
  /// The outputs that the first waits for; without one, more than any run has.
  [[nodiscard]] std::uint64_t next() const {
    return gaps_.empty() ? G_MAXUINT64 : gaps_.front().first;
  }
  /// The next that may leave after so many; null if there is none.
  [[nodiscard]] EventPtr take(std::uint64_t outputs);

 private:
  std::deque<std::pair<std::uint64_t, EventPtr>> gaps_;
};

}  // namespace cudachunk
