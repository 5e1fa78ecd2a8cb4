#pragma once

#include <string_view>

#include "kernels/layout.hpp"

namespace cudachunk::store::tiff {

/// The axes along which the first page's description says that the pages lie; empty if it does not.
/// For ImageJ they are frames, slices and channels, in the stated order, but for those of 1. For a
/// file that tifffile has written with one directory, it is the number of pages.
[[nodiscard]] Shape stated_axes(std::string_view description, std::size_t page_samples);

}  // namespace cudachunk::store::tiff
