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

// One row of a region. As the next class, it says where the samples of a line of outputs are.
struct RegionRow {
  [[nodiscard]] std::uint8_t* out(std::size_t at) const { return region.out.at(row, at); }
  [[nodiscard]] std::uint64_t number(std::size_t at) const {
    return region.origin + region.number(row, at);
  }
  [[nodiscard]] double bring(const Instruction& instruction, std::size_t at) const {
    if (instruction.op == Op::kChannel)
      return region.channel < 0 ? static_cast<double>(number(at) % plan.channels) : region.channel;
    const Encoding& encoding = plan.inputs[instruction.source];
    return decode<double>(
        encoding, region.in[instruction.source].at(row, at) + instruction.part * encoding.bytes);
  }

  const MapPlan& plan;
  const Region& region;
  std::size_t row;
};

// All outputs of a stencil.
class StencilItems {
 public:
  StencilItems(const MapPlan& plan, const Stencil& stencil, const Neighbourhood& items)
      : plan_{plan}, stencil_{stencil}, items_{items} {
    for (std::size_t input = 0; input < stencil.inputs.size(); ++input)
      shapes_.push_back(stencil.shape_of(input));
  }

  [[nodiscard]] std::uint8_t* out(std::size_t at) const {
    return items_.out + at * plan_.output.sample_bytes();
  }
  [[nodiscard]] std::uint64_t number(std::size_t at) const {
    return items_.first * plan_.item + at;
  }
  [[nodiscard]] double bring(const Instruction& instruction, std::size_t at) const {
    const std::size_t source = instruction.source;
    if (instruction.op == Op::kPlace)
      return static_cast<double>(source == 0 ? number(at) / plan_.item : place(source - 1, at));
    if (instruction.op == Op::kChannel) {
      return stencil_.components.empty() ? static_cast<double>(at % plan_.channels)
                                         : stencil_.component(at);
    }
    const auto& tap = stencil_.taps[source + (instruction.op == Op::kInput ? 0 : shapes_.size())];
    const std::uint8_t* sample = find(tap, at);
    const Encoding& encoding = plan_.inputs[tap.input];
    return sample != nullptr ? decode<double>(encoding, sample + instruction.part * encoding.bytes)
                             : 0;
  }

  // Null for a zero.
  [[nodiscard]] const std::uint8_t* find(const Stencil::Tap& tap, std::size_t at) const {
    const RunItems& in = items_.in[tap.input];
    const std::int64_t item = items_.start + static_cast<std::int64_t>(at / plan_.item) + tap.time;
    bool inside = in.has(item);
    std::int64_t offset = 0;
    auto stride = static_cast<std::int64_t>(plan_.inputs[tap.input].sample_bytes());
    for (std::size_t axis = stencil_.shape.size(); axis-- != 0; at /= stencil_.shape[axis]) {
      const auto extent = static_cast<std::int64_t>(shapes_[tap.input][axis]);
      const auto own = static_cast<std::int64_t>(extent == 1 ? 0 : at % stencil_.shape[axis]);
      inside = inside && is_inside(own + tap.offsets[axis], extent);
      offset += place_within(stencil_.edge, own + tap.offsets[axis], extent) * stride;
      stride *= extent;
    }
    if (!inside && stencil_.edge == Edge::kConstant) return nullptr;
    return in.find(stencil_.edge, item, stride) + offset;
  }

 private:
  [[nodiscard]] std::size_t place(std::size_t axis, std::size_t at) const {
    return at / product_of(std::span{stencil_.shape}.subspan(axis + 1)) % stencil_.shape[axis];
  }

  const MapPlan& plan_;
  const Stencil& stencil_;
  const Neighbourhood& items_;
  std::vector<Shape> shapes_;
};

class Interpreter {
 public:
  Interpreter(const MapPlan& plan, std::span<const void* const> arrays,
              std::span<const double> uniform)
      : plan_{plan}, arrays_{arrays}, registers_(uniform.size()) {
    for (std::size_t at = 0; at < uniform.size(); ++at) registers_[at].fill(uniform[at]);
  }

  template <class Line>
  void map(const Line& line, std::size_t length) {
    for (std::size_t first = 0; first < length; first += kBatch)
      map(line, first, std::min(kBatch, length - first));
  }

 private:
  template <class Line>
  void map(const Line& line, std::size_t first, std::size_t count) {
    const auto& code = plan_.program.code();
    for (std::size_t at = 0; at < code.size(); ++at) {
      const Instruction& instruction = code[at];
      if (instruction.level <= expression::Level::kParams) continue;
      const auto [a, b, c] = instruction.operands;
      for (std::size_t k = 0; k < count; ++k) {
        registers_[at][k] =
            is_operation(instruction.op)
                ? execute(instruction, registers_[a][k], registers_[b][k], registers_[c][k])
                : bring(instruction, line, first + k);
      }
    }
    const auto [real, imaginary] = plan_.program.result;
    const Encoding& output = plan_.output;
    for (std::size_t k = 0; k < count; ++k) {
      std::uint8_t* out = line.out(first + k);
      encode(output, out, registers_[real][k]);
      if (output.parts == 2)
        encode(output, out + output.bytes, imaginary ? registers_[*imaginary][k] : 0.0);
    }
  }

  template <class Line>
  [[nodiscard]] double bring(const Instruction& instruction, const Line& line,
                             std::size_t at) const {
    if (instruction.op == Op::kIndex) return static_cast<double>(line.number(at));
    if (instruction.op != Op::kArray) return line.bring(instruction, at);
    const Broadcast& array = plan_.arrays[instruction.source];
    std::size_t place = 0;
    for (const auto& [divisor, extent, stride] : array.terms)
      place += line.number(at) / divisor % extent * stride;
    place = place * array.parts + instruction.part;
    const void* values = arrays_[instruction.source];
    return instruction.wide ? static_cast<const double*>(values)[place]
                            : static_cast<const float*>(values)[place];
  }

  const MapPlan& plan_;
  std::span<const void* const> arrays_;
  std::vector<Batch> registers_;
};

}  // namespace

void interpret(const MapPlan& plan, const Region& region, std::span<const void* const> arrays,
               std::span<const double> uniform) {
  Interpreter interpreter{plan, arrays, uniform};
  for (std::size_t row = 0; row < region.rows; ++row) {
    if (region.carry == 0) interpreter.map(RegionRow{plan, region, row}, region.columns);
    for (std::size_t column = 0; region.carry != 0 && column < region.columns; ++column) {
      carry_sample(plan.inputs[0], region.in[0].at(row, column), plan.output,
                   region.out.at(row, column), region.carry);
    }
  }
}

void interpret(const MapPlan& plan, const Stencil& stencil, const Neighbourhood& items,
               std::span<const void* const> arrays, std::span<const double> uniform) {
  const StencilItems line{plan, stencil, items};
  const std::size_t samples = items.count * plan.item;
  Interpreter{plan, arrays, uniform}.map(line, samples);
  for (std::size_t at = 0; !stencil.components.empty() && at < samples; ++at) {
    if (Layout::is_colour(stencil.component(at))) continue;
    carry_sample(plan.inputs[0], line.find(stencil.taps[0], at), plan.output, line.out(at),
                 stencil.carry);
  }
}

}  // namespace cudachunk::kernels
