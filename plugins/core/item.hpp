// One unit of any format, as an array of numbers.
#pragma once

#include <optional>
#include <vector>

#include "kernels/encoding.hpp"
#include "plugins/core/format.hpp"

namespace cudachunk {

/// A plane of video as rows of groups of samples.
struct PlaneSamples {
  static constexpr int kPadding = -1;

  bool operator==(const PlaneSamples&) const = default;
  [[nodiscard]] std::size_t count() const noexcept { return rows * columns * slots.size(); }

  std::size_t rows;
  std::size_t columns;
  std::vector<int> slots;  ///< The component at each place in a group.
};

struct Item {
  Encoding encoding;
  std::size_t samples = 1;
  /// Outermost first. Subsampled video has none.
  std::optional<std::vector<std::size_t>> shape;
  std::vector<PlaneSamples> planes;  ///< Of video.
};

/// Whether each value of the format has one or two bytes to itself, as item_of() needs.
[[nodiscard]] bool has_whole_samples(const GstVideoFormatInfo& format);

[[nodiscard]] Item item_of(const Format& format);

}  // namespace cudachunk
