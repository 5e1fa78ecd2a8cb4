#include "kernels/operations/map/interpreter.hpp"

#include <algorithm>
#include <array>

namespace cudachunk::kernels {
namespace {

using expression::Instruction;
using expression::Op;

// Each instruction runs on this many samples in turn, which spreads the cost of decoding it.
constexpr std::size_t kBatch = 64;
using Batch = std::array<double, kBatch>;

class Interpreter {
 public:
  Interpreter(const MapPlan& plan, const Region& region, std::span<const void* const> arrays,
              std::span<const double> uniform)
      : plan_{plan}, region_{region}, arrays_{arrays}, registers_(uniform.size()) {
    for (std::size_t at = 0; at < uniform.size(); ++at) registers_[at].fill(uniform[at]);
  }

  void map(std::size_t row, std::size_t first, std::size_t count) {
    const auto& code = plan_.program.code();
    for (std::size_t at = 0; at < code.size(); ++at) {
      const Instruction& instruction = code[at];
      if (instruction.level <= expression::Level::kParams) continue;
      const auto [a, b, c] = instruction.operands;
      for (std::size_t k = 0; k < count; ++k) {
        registers_[at][k] =
            is_operation(instruction.op)
                ? execute(instruction, registers_[a][k], registers_[b][k], registers_[c][k])
                : bring(instruction, row, first + k);
      }
    }
    const auto [real, imaginary] = plan_.program.result;
    const Encoding& output = plan_.output;
    for (std::size_t k = 0; k < count; ++k) {
      std::uint8_t* out = region_.out.at(row, first + k);
      encode(output, out, registers_[real][k]);
      if (output.parts == 2)
        encode(output, out + output.bytes, imaginary ? registers_[*imaginary][k] : 0.0);
    }
  }

 private:
  double bring(const Instruction& instruction, std::size_t row, std::size_t column) const {
    if (instruction.op == Op::kInput) {
      const Encoding& encoding = plan_.inputs[instruction.source];
      return decode<double>(encoding, region_.in[instruction.source].at(row, column) +
                                          instruction.part * encoding.bytes);
    }
    const std::uint64_t number = region_.number(row, column);
    if (instruction.op == Op::kIndex) return static_cast<double>(region_.origin + number);
    if (instruction.op == Op::kChannel) {
      return region_.channel < 0 ? static_cast<double>(number % plan_.channels) : region_.channel;
    }
    const Broadcast& array = plan_.arrays[instruction.source];
    std::size_t place = 0;
    for (const auto& [divisor, extent, stride] : array.terms)
      place += number / divisor % extent * stride;
    place = place * array.parts + instruction.part;
    const void* values = arrays_[instruction.source];
    return instruction.wide ? static_cast<const double*>(values)[place]
                            : static_cast<const float*>(values)[place];
  }

  const MapPlan& plan_;
  const Region& region_;
  std::span<const void* const> arrays_;
  std::vector<Batch> registers_;
};

}  // namespace

void interpret(const MapPlan& plan, const Region& region, std::span<const void* const> arrays,
               std::span<const double> uniform) {
  Interpreter interpreter{plan, region, arrays, uniform};
  for (std::size_t row = 0; row < region.rows; ++row) {
    for (std::size_t column = 0; column < region.columns;
         column += region.carry != 0 ? 1 : kBatch) {
      if (region.carry != 0) {
        carry_sample(plan.inputs[0], region.in[0].at(row, column), plan.output,
                     region.out.at(row, column), region.carry);
      } else {
        interpreter.map(row, column, std::min(kBatch, region.columns - column));
      }
    }
  }
}

}  // namespace cudachunk::kernels
