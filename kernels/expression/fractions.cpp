#include "kernels/expression/fractions.hpp"

#include <cmath>

namespace cudachunk::expression {

bool makes_fractions(const Program& program, std::span<const double> params,
                     const std::function<bool(const Instruction&)>& is_whole) {
  const std::vector<double> known = program.evaluate(params);
  std::vector<bool> whole;
  const auto gives_whole = [&](const Instruction& step) -> bool {
    if (step.level <= Level::kParams) return known[whole.size()] == std::rint(known[whole.size()]);
    const auto [a, b, c] = step.operands;
    using enum Op;
    switch (step.op) {
      case kInput:
      case kArray:
        return is_whole(step);
      case kNeighbour:
        return is_whole({.op = kInput, .source = program.neighbours[step.source].input});
      case kIndex:
      case kPlace:
      case kChannel:
      case kLess:
      case kLessOrEqual:
      case kEqual:
      case kUnequal:
      case kFloor:
      case kCeil:
      case kRound:
        return true;
      case kSelect:
        return whole[b] && whole[c];
      case kPow:
        return whole[a] && whole[b] && known[b] >= 0;
      case kConvert:
      case kNegate:
      case kAdd:
      case kSubtract:
      case kMultiply:
      case kRemainder:
      case kMin:
      case kMax:
      case kAbs:
        return whole[a] && whole[b];
      default:
        return false;
    }
  };
  for (const Instruction& step : program.code()) whole.push_back(gives_whole(step));
  const auto [real, imaginary] = program.result;
  return !whole[real] || !whole[imaginary.value_or(real)];
}

}  // namespace cudachunk::expression
