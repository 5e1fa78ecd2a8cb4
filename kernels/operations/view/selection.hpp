// NumPy's basic indexing, transposing and reshaping, on shapes and strides alone.
#pragma once

#include <optional>

#include "kernels/layout.hpp"
#include "kernels/operations/common/walk.hpp"
#include "kernels/operations/interval.hpp"

namespace cudachunk::kernels {

/// One entry of an index.
struct Subscript {
  enum class Kind : std::uint8_t { kSlice, kNumber, kEllipsis, kNewAxis };

  Kind kind = Kind::kSlice;
  std::optional<std::int64_t> start;  ///< Also the number.
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;  ///< Never 0.
};

/// Some of a stream's samples, in some order. The functions throw InputError.
struct Selection {
  /// In `origins`.
  static constexpr int kNew = -1;

  /// What `index` picks from a stream of such packed items.
  [[nodiscard]] static Selection of(std::vector<Subscript> index, const Layout& item);

  /// `order` names the stream's axes after the index, with or without a leading 0.
  void transpose(std::vector<std::int64_t> order);

  [[nodiscard]] Shape shape() const;

  Slice time;
  std::uint64_t step = 1;
  std::int64_t offset = 0;   ///< Of the first sample in its item, in bytes.
  Axes axes;                 ///< Of an item.
  std::vector<int> origins;  ///< For each of them, the input item's axis that it runs along.
};

/// `dims` with its -1, if it has one, replaced so that an item keeps its samples.
[[nodiscard]] Shape reshaped(const Shape& item, const std::vector<std::int64_t>& dims);

}  // namespace cudachunk::kernels
