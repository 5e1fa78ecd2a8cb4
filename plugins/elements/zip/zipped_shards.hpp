#pragma once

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
  /// It is as long as all inputs are.
  [[nodiscard]] const Outline& lead() const noexcept { return lead_; }
  /// The items of the nth input that go with those of the lead.
  [[nodiscard]] Interval items_of(std::size_t n, Interval items) const;

 private:
  Outline lead_;
  std::vector<Side> sides_;
};

/// Where the shard of an input begins.
struct Start {
  std::string name;
  Side side;
  std::uint64_t first;  ///< The number of its first item, or of a batch's frame.
};

/// @throws FormatError unless their first samples go together.
void check_start_together(const Start& lead, const Start& other);

}  // namespace cudachunk
