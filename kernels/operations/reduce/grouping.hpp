#pragma once

#include <optional>

#include "kernels/operations/operation.hpp"
#include "kernels/operations/reduce/terms.hpp"

namespace cudachunk::kernels {

/// Which samples a reduction takes together.
class Grouping {
 public:
  /// No `axes` mean time, with a batch as one item. `items` groups time, and may be
  /// Cadence::kWholeRun. A short last group counts.
  Grouping(std::optional<std::vector<std::int64_t>> axes, std::uint64_t items)
      : axes_{std::move(axes)}, items_{items} {}

  /// With `parts`, the real and the imaginary parts of complex samples are columns of their own.
  /// The plan's output is left with only its shape and its spectrum.
  [[nodiscard]] Plan plan(const Layout& input, bool parts);

  // The rest is for the latest plan.

  /// For `count` packed items, after `earlier` of the run.
  [[nodiscard]] Terms terms_of(const std::uint8_t* data, std::size_t count,
                               std::uint64_t earlier) const;
  /// Without any rows.
  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] std::uint64_t items() const { return group_items_; }
  [[nodiscard]] std::size_t rows_per_item() const { return rows_per_item_; }
  /// Whether neighbours in memory are those of a column, rather than those of a row.
  [[nodiscard]] bool reduces_last_axis() const { return reduces_last_axis_; }

 private:
  std::optional<std::vector<std::int64_t>> axes_;
  std::uint64_t items_;
  Terms terms_;
  std::uint64_t group_items_ = 1;
  std::size_t rows_per_item_ = 1;
  bool reduces_last_axis_ = false;
};

/// @throws InputError, which says that complex samples have no `what`.
void require_real(const Layout& input, const std::string& what);

}  // namespace cudachunk::kernels
