#pragma once

#include "kernels/jit/compiler.hpp"
#include "kernels/operations/map/plan.hpp"

namespace cudachunk::kernels {

/// The plan as CUDA. It is made of numbers and our own words alone: nothing of the user's text is
/// left in a plan. The first entry takes any region, or for a Stencil a neighbourhood. A second
/// exists if the plan has a Tiling.
[[nodiscard]] jit::Source map_source(const MapPlan& plan, int architecture);

}  // namespace cudachunk::kernels
