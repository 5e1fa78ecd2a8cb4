// The host's form of a map. `uniform` is what Program::evaluate() gave.
#pragma once

#include <span>

#include "kernels/operations/map/plan.hpp"

namespace cudachunk::kernels {

void interpret(const MapPlan& plan, const Region& region, std::span<const void* const> arrays,
               std::span<const double> uniform);

void interpret(const MapPlan& plan, const Stencil& stencil, const Neighbourhood& items,
               std::span<const void* const> arrays, std::span<const double> uniform);

}  // namespace cudachunk::kernels
