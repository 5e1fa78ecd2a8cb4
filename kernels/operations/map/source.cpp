#include "kernels/operations/map/source.hpp"

#include <algorithm>
#include <bit>
#include <locale>
#include <set>
#include <sstream>

namespace cudachunk::kernels {
namespace {

using expression::Instruction;
using expression::Level;
using expression::Op;
using expression::Program;
using expression::Register;

const char* type_of(bool wide) { return wide ? "double" : "float"; }

void write_encoding(std::ostream& out, const Encoding& encoding) {
  out << "Encoding{Encoding::Kind(" << static_cast<int>(encoding.kind) << "), " << encoding.bytes
      << ", " << encoding.parts << ", " << encoding.bits << ", " << encoding.shift << ", "
      << encoding.big_endian << ", " << std::hexfloat << encoding.zero << '}';
}

void write_operations(std::ostream& out, const Program& program) {
  std::set<Op> used;
  for (const Instruction& instruction : program.code()) {
    if (is_operation(instruction.op)) used.insert(instruction.op);
  }
  for (const Op op : used) {
    out << "template <class T> __device__ __forceinline__ T op" << static_cast<int>(op)
        << "(T a, T b, T c) { return " << operation(op).formula << "; }\n";
  }
}

void write_look_up(std::ostream& out, const MapPlan& plan) {
  out << "__device__ static void look_up(const MapArguments& arguments, Place place, Work* table) "
         "{\n";
  for (const Instruction& instruction : plan.program.code()) {
    if (instruction.op != Op::kArray) continue;
    const Broadcast& array = plan.arrays.at(instruction.source);
    out << "  table[" << 2 * instruction.source + instruction.part
        << "] = __ldg(static_cast<const Work*>(arguments.arrays[" << instruction.source << "]) + "
        << instruction.part << " + std::size_t{" << array.parts << "} * (0";
    for (const auto& [divisor, extent, stride] : array.terms) {
      out << " + place / Place{" << divisor << '}';
      if (divisor * extent != plan.item) out << " % Place{" << extent << '}';
      out << " * Place{" << stride << '}';
    }
    out << "));\n";
  }
  out << "}\n";
}

void write_value(std::ostream& out, const Instruction& instruction, std::size_t inputs) {
  const auto [a, b, c] = instruction.operands;
  if (is_operation(instruction.op)) {
    out << "op" << static_cast<int>(instruction.op) << '<' << type_of(instruction.wide) << ">(v"
        << a << ", v" << b << ", v" << c << ')';
  } else if (instruction.op == Op::kInput || instruction.op == Op::kArray) {
    out << (instruction.op == Op::kInput ? "samples[" : "table[")
        << 2 * instruction.source + instruction.part << ']';
  } else if (instruction.op == Op::kNeighbour) {
    out << "samples[" << 2 * (inputs + instruction.source) + instruction.part << ']';
  } else if (instruction.op == Op::kPlace) {
    out << "places[" << instruction.source << ']';
  } else {
    out << (instruction.op == Op::kIndex ? "i" : "ch");
  }
}

void write_compute(std::ostream& out, const MapPlan& plan) {
  const Program& program = plan.program;
  const auto& code = program.code();
  std::size_t params = 0;
  for (const Instruction& instruction : code) {
    if (instruction.op == Op::kParam) params = std::max(params, instruction.source + 1);
  }
  const std::vector<double> constants = program.evaluate(std::vector<double>(params));
  const auto declare = [&](Register at) -> std::ostream& {
    return out << "  [[maybe_unused]] const " << type_of(code[at].wide) << " v" << at << " = ";
  };

  out << "__device__ __forceinline__ static void compute(const MapArguments& arguments, "
         "const Work* samples, const Work* table, const double* places, double i, double ch, "
         "Result* result) {\n";
  for (std::size_t slot = 0; const Register at : program.uniforms()) {
    declare(at) << "load<" << type_of(code[at].wide) << ">(&arguments.uniforms[" << slot++
                << "]);\n";
  }
  for (Register at = 0; at < code.size(); ++at) {
    if (code[at].level == Level::kConstant) {
      // As bits, which also serves infinities and NaN.
      declare(at) << "__longlong_as_double(static_cast<long long>("
                  << std::bit_cast<std::uint64_t>(constants[at]) << "ULL));\n";
    } else if (code[at].level > Level::kParams) {
      write_value(declare(at), code[at], plan.inputs.size());
      out << ";\n";
    }
  }
  out << "  result[0] = v" << program.result.real << ";\n";
  if (const auto imaginary = program.result.imaginary)
    out << "  result[1] = v" << *imaginary << ";\n";
  out << "}\n";
}

void write_shape(std::ostream& out, const MapPlan& plan, const std::optional<Tiling>& tiling) {
  const Program& program = plan.program;
  const std::size_t cycle = cycle_of(plan);
  out << "using Work = " << type_of(program.wide()) << ";\n"
      << "using Result = " << type_of(program.code()[program.result.real].wide) << ";\n"
      << "using Place = " << (cycle < std::size_t{1} << 31 ? "unsigned" : "std::size_t") << ";\n"
      << "static constexpr Place kItem = " << cycle
      << ", kChannels = " << std::min(plan.channels, cycle) << ";\n"
      << "static constexpr int kInputs = " << plan.inputs.size() << ";\n";
  if (tiling) {
    out << "static constexpr int kLanes = " << tiling->lanes << ", kLines = " << tiling->lines
        << ", kUnroll = " << tiling->unroll << ";\n"
        << "static constexpr std::size_t kPeriod = " << tiling->period << ";\n";
  }
  out << "__device__ static constexpr Encoding input(int n) { return ";
  for (int n = 0; const Encoding& input : plan.inputs) {
    write_encoding(out << "n == " << n++ << " ? ", input);
    out << " : ";
  }
  write_encoding(out << "Encoding{}; }\n__device__ static constexpr Encoding output() { return ",
                 plan.output);
  out << "; }\n";
}

// A constant function that gives the nth of the numbers.
template <class Numbers>
void write_table(std::ostream& out, const char* type, const char* name, const Numbers& numbers) {
  out << "__device__ static constexpr " << type << ' ' << name << "(int n) { return ";
  for (int n = 0; const auto number : numbers) out << "n == " << n++ << " ? " << number << " : ";
  out << "1; }\n";
}

void write_components(std::ostream& out, const Stencil& stencil) {
  out << "static constexpr float kCarry = " << std::hexfloat << static_cast<float>(stencil.carry)
      << ";\n";
  write_table(out, "int", "component", stencil.components);
  out << "__device__ static int channel(Place at) { return ";
  if (stencil.components.empty()) {
    out << "at % kChannels; }\n__device__ static bool is_carried(Place) { return false; }\n";
    return;
  }
  out << "component(at / " << stencil.component_stride << " % " << stencil.components.size()
      << "); }\n__device__ static bool is_carried(Place at) { return channel(at) == "
      << Layout::kAlpha << " || channel(at) == " << Layout::kPadding << "; }\n";
}

void write_stencil(std::ostream& out, const MapPlan& plan, const Stencil& stencil) {
  const StencilTiling tiling = StencilTiling::of(plan.program, stencil);
  const auto latest = std::ranges::max(stencil.taps, {}, &Stencil::Tap::time).time;
  out << "using SignedPlace = " << (plan.item < std::size_t{1} << 30 ? "int" : "std::int64_t")
      << ";\nstatic constexpr Edge kEdge = Edge(" << static_cast<int>(stencil.edge)
      << ");\nstatic constexpr int kAxes = " << stencil.shape.size()
      << ", kTaps = " << stencil.taps.size() << ", kRowAxis = " << tiling.row_axis
      << ", kRows = " << tiling.rows << ", kTimes = " << StencilTiling::kTimes
      << ", kSpacing = " << tiling.spacing << ", kLatest = " << latest
      << ";\nstatic constexpr std::size_t kItemThreads = " << tiling.item_threads << ";\n";
  Shape extents;
  Shape samples;
  for (std::size_t input = 0; input < stencil.inputs.size(); ++input) {
    std::ranges::copy(stencil.shape_of(input), std::back_inserter(extents));
    samples.push_back(product_of(stencil.inputs[input]));
  }
  write_table(out, "Place", "extent", stencil.shape);
  write_table(out, "Place", "samples_of", samples);
  write_table(out, "Place", "extents", extents);
  out << "__device__ static constexpr Place extent_of(int input, int axis) { return extents(input "
         "* kAxes + axis); }\n";
  write_components(out, stencil);
  out << "template <class At> __device__ __forceinline__ static void read_taps(const "
         "Neighbourhood& items, At& cursor) {\n";
  for (int number = 0; const auto& [input, time, offsets] : stencil.taps) {
    out << "  cursor.template read<" << number++ << ", " << input << ", " << time;
    for (const std::int64_t offset : offsets) out << ", " << offset;
    out << ">(items);\n";
  }
  out << "}\n";
}

}  // namespace

jit::Source map_source(const MapPlan& plan, int architecture) {
  const auto tiling = Tiling::of(plan);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "using namespace cudachunk;\nusing namespace cudachunk::kernels;\n";
  write_operations(out, plan.program);
  out << "struct Map {\n";
  write_shape(out, plan, tiling);
  write_look_up(out, plan);
  write_compute(out, plan);
  if (plan.stencil) write_stencil(out, plan, *plan.stencil);
  out << "};\n";

  std::vector<std::string> entries{plan.stencil ? "stencil" : "strided"};
  if (tiling) entries.emplace_back("vectors");
  for (const std::string& entry : entries) {
    out << "__global__ void __launch_bounds__(kMapThreads) " << entry
        << "(const __grid_constant__ MapArguments arguments) { map_" << entry
        << "<Map>(arguments); }\n";
  }
  return {.file = {"expression.cu", out.str()},
          .prelude = "#include \"kernels/operations/map/stencil.cuh\"\n",
          .entries = entries,
          .options = {"--fmad=false"},  // The host does not fuse either.
          .architecture = architecture};
}

}  // namespace cudachunk::kernels
