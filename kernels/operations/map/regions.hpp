#pragma once

#include <vector>

#include "kernels/operations/map/region.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// In video, opaque stays opaque at another depth. A tensor gets the number as it is.
[[nodiscard]] double alpha_factor(const Layout& input, const Layout& output);

/// The launches that cover a chunk. The inputs of video are whole frames of one structure, and
/// those of planar audio come in whole frames too.
[[nodiscard]] std::vector<Region> regions_of(const Chunk& chunk);

}  // namespace cudachunk::kernels
