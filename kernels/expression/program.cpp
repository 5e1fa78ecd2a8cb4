#include "kernels/expression/program.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace cudachunk::expression {

Register Program::append(const Instruction& instruction) {
  const Key key{instruction.op,       instruction.wide,
                instruction.operands, std::bit_cast<std::uint64_t>(instruction.constant),
                instruction.source,   instruction.part};
  const auto [entry, is_new] = known_.try_emplace(key, code_.size());
  if (is_new) code_.push_back(instruction);
  return entry->second;
}

Register Program::constant(double value) {
  return append({.op = Op::kConstant, .level = Level::kConstant, .wide = true, .constant = value});
}

Register Program::bring(Op op, std::size_t source, int part) {
  Level level = op == Op::kParam ? Level::kParams : Level::kIndex;
  if (op == Op::kInput || op == Op::kArray || op == Op::kNeighbour) level = Level::kSample;
  return append({.op = op,
                 .level = level,
                 .wide = wide_ || level != Level::kSample,
                 .source = source,
                 .part = part});
}

Register Program::convert(Register value, bool wide) {
  if (code_[value].wide == wide) return value;
  return append({Op::kConvert, code_[value].level, wide, {value, value, value}});
}

Register Program::apply(Op op, Register a, std::optional<Register> b, std::optional<Register> c) {
  std::array operands{a, b.value_or(a), c.value_or(a)};
  Level level = Level::kConstant;
  for (const Register operand : operands) level = std::max(level, code_[operand].level);
  const bool wide = wide_ || level != Level::kSample;
  for (Register& operand : operands) operand = convert(operand, wide);
  return append({op, level, wide, operands});
}

bool Program::uses(Op op, std::optional<std::size_t> source) const {
  return std::ranges::any_of(code_, [&](const Instruction& instruction) {
    return instruction.op == op && instruction.source == source.value_or(instruction.source);
  });
}

std::vector<double> Program::evaluate(std::span<const double> params) const {
  std::vector<double> values(code_.size());
  for (Register at = 0; at < code_.size(); ++at) {
    const Instruction& instruction = code_[at];
    if (instruction.level > Level::kParams) continue;
    const auto [a, b, c] = instruction.operands;
    if (is_operation(instruction.op)) {
      values[at] = execute(instruction, values[a], values[b], values[c]);
    } else {
      values[at] = instruction.op == Op::kParam ? params[instruction.source] : instruction.constant;
    }
  }
  return values;
}

std::vector<Register> Program::uniforms() const {
  std::set<Register> needed{result.real, result.imaginary.value_or(result.real)};
  for (const Instruction& instruction : code_) {
    if (is_operation(instruction.op) && instruction.level > Level::kParams) {
      needed.insert(instruction.operands.begin(), instruction.operands.end());
    }
  }
  std::erase_if(needed, [&](Register at) { return code_[at].level != Level::kParams; });
  return {needed.begin(), needed.end()};
}

double execute(const Instruction& instruction, double a, double b, double c) {
  const Operation& formula = operation(instruction.op);
  if (instruction.wide) return formula.wide(a, b, c);
  return formula.narrow(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

}  // namespace cudachunk::expression
