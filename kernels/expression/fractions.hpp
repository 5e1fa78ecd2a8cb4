#pragma once

#include <functional>

#include "kernels/expression/program.hpp"

namespace cudachunk::expression {

/// Whether the result may have a fraction. `is_whole` tells that of the values that an instruction
/// of Op::kInput or Op::kArray brings in.
[[nodiscard]] bool makes_fractions(const Program& program, std::span<const double> params,
                                   const std::function<bool(const Instruction&)>& is_whole);

}  // namespace cudachunk::expression
