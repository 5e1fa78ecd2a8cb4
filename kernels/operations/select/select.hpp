#pragma once

#include "kernels/operations/map/map.hpp"

namespace cudachunk::kernels {

/// Gives a row of float64 for each sample where the expression is not 0: its place on each axis,
/// and its value. The options have no `type`.
[[nodiscard]] std::unique_ptr<Operation> make_select(MapOptions condition);

}  // namespace cudachunk::kernels
