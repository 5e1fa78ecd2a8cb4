#pragma once

#include "plugins/stream/item_rate.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

/// Leaves out the items of a shard that were read only for another branch. It copies nothing. For
/// one pad's streaming thread.
class Trim {
 public:
  /// From now on only `wanted` of the shard pass, if it has them all. Returns what is left of it.
  [[nodiscard]] Shard narrow(Shard shard, Interval wanted);
  /// Takes every other serialised event. A segment in bytes comes back counted from what is left.
  [[nodiscard]] EventPtr note(EventPtr event);
  /// Null if nothing is left of it.
  [[nodiscard]] BufferPtr cut(BufferPtr buffer);

 private:
  std::optional<Interval> kept_;  // Counted from the shard's first item, as is the next.
  std::uint64_t next_ = 0;
  std::uint64_t item_bytes_ = 1;
  ItemRate rate_;          // Of tensors.
  bool is_video_ = false;  // The size of a foreign frame tells nothing.
};

}  // namespace cudachunk
