#pragma once

#include <optional>
#include <string>

#include "kernels/layout.hpp"
#include "plugins/format/format.hpp"

namespace cudachunk {

/// What decides how an input of a zip pairs with the first.
struct Side {
  explicit Side(const Format& own, std::optional<std::uint64_t> items = std::nullopt);

  /// Whether each of its items goes with one of the lead's, as NumPy broadcasts them. Otherwise
  /// their samples pair in order.
  [[nodiscard]] bool pairs_by_item(const Side& lead) const;
  /// A run of single samples, which may well be another input's items, flattened.
  [[nodiscard]] bool is_plain() const {
    return layout.shape.empty() && layout.has_shape() && !layout.per_item;
  }

  Format format;
  Layout layout;
  std::size_t item_samples;             ///< Of one frame, in a batch.
  std::optional<std::uint64_t> length;  ///< Of the whole stream, in such items.
};

/// @throws FormatError, with the inputs' names, unless they can be paired.
void check_lines_up(const Side& lead, const Side& other, const std::string& lead_name,
                    const std::string& other_name);

}  // namespace cudachunk
