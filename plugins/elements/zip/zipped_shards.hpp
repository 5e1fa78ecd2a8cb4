#pragma once

#include <map>
#include <mutex>
#include <span>

#include "plugins/elements/zip/lining_up.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

/// The inputs of a zip before they come, as parts of one shard. The first is the lead.
class ZippedShards {
 public:
  /// Empty unless each has an outline, and all are the same shard.
  [[nodiscard]] static std::optional<ZippedShards> before(std::span<const ObjectPtr<GstPad>> pads);

  [[nodiscard]] const std::vector<Side>& sides() const noexcept { return sides_; }
  /// It is as long as all inputs are, and its grain is whole items of each.
  [[nodiscard]] const Outline& lead() const noexcept { return lead_; }
  /// The items of the nth input that go with those of the lead, in whole grains.
  [[nodiscard]] Interval items_of(std::size_t n, Interval items) const;

 private:
  Outline lead_;
  std::vector<Side> sides_;
};

/// Where the shards of a zip's inputs begin. Each pad's thread tells of its own.
class ShardStarts {
 public:
  /// @throws FormatError unless its first sample goes with those of the inputs noted before.
  void note(unsigned number, const Format& format, const Shard& shard);
  void clear();

 private:
  struct Start {
    Side side;
    std::uint64_t first;  ///< The number of its first item, or of a batch's frame.
  };

  std::mutex mutex_;
  std::map<unsigned, Start> starts_;
};

}  // namespace cudachunk
