#pragma once

#include "kernels/operations/iir/sections.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

[[nodiscard]] std::unique_ptr<Operation> make_iir(Sections sections);

}  // namespace cudachunk::kernels
