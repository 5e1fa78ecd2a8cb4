// The axes of a stream as its .npy file has them: 0 is time, and the item's follow.
#pragma once

#include <span>

#include "kernels/operations/edge.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

inline constexpr std::size_t kMostAxes = 8;  ///< Of an item.

/// The input's array_item().
/// @throws InputError for subsampled video, and beyond kMostAxes.
[[nodiscard]] Layout array_of(const Layout& input);

/// As "the stream has 3 axes: time, and (4, 5) for each item".
[[nodiscard]] std::string describe_axes(const Layout& item);

/// Axes as the user numbers them in `property`, counted from 0 and in the same order.
/// @throws InputError for one that the stream lacks, or that comes twice.
[[nodiscard]] std::vector<std::size_t> find_axes(const std::string& property,
                                                 std::span<const std::int64_t> axes,
                                                 const Layout& item);

/// For outputs that read the items from `least` to `most` after their own.
/// @throws UserError if they would wrap.
[[nodiscard]] Cadence cadence_of_reach(std::int64_t least, std::int64_t most, Edge edge);

[[nodiscard]] RunItems run_items_of(const Window& window, std::uint64_t earlier);

}  // namespace cudachunk::kernels
