#include "kernels/operations/map/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/operations/interval.hpp"

namespace cudachunk::kernels {
namespace {

using expression::Op;

constexpr std::size_t kVectorBytes = 16;
// Unrolling beyond this many instructions only makes the compiler slow: memory is no longer the
// limit.
constexpr std::size_t kMostUnrolled = 4000;

std::size_t size_of(const expression::Program& program) {
  std::size_t size = 0;
  for (const auto& instruction : program.code()) {
    if (instruction.level <= expression::Level::kParams) continue;
    size += is_operation(instruction.op) ? operation(instruction.op).size : 2;
  }
  return size;
}

}  // namespace

std::optional<Broadcast> Broadcast::between(const Shape& array, const Shape& item) {
  Broadcast broadcast;
  auto& terms = broadcast.terms;
  std::size_t divisor = 1;
  std::size_t stride = 1;
  for (std::size_t axis = 1; axis <= array.size(); ++axis) {
    const std::size_t extent = array[array.size() - axis];
    const std::size_t wanted = axis <= item.size() ? item[item.size() - axis] : 1;
    if (extent != 1 && extent != wanted) return std::nullopt;
    if (extent != 1 && !terms.empty() && terms.back().divisor * terms.back().extent == divisor) {
      terms.back().extent *= extent;
    } else if (extent != 1) {
      terms.push_back({divisor, extent, stride});
    }
    divisor *= wanted;
    stride *= extent;
  }
  return broadcast;
}

void Stencil::find_taps(const expression::Program& program) {
  taps.clear();
  for (std::size_t input = 0; input < inputs.size(); ++input)
    taps.push_back({input, 0, std::vector<std::int64_t>(shape.size())});
  for (const auto& [input, offsets] : program.neighbours) {
    Tap tap{input, offsets.front(), {offsets.begin() + 1, offsets.end()}};
    tap.offsets.insert(tap.offsets.begin(), shape.size() - tap.offsets.size(), 0);
    taps.push_back(std::move(tap));
  }
}

Shape Stencil::shape_of(std::size_t input) const {
  Shape full = inputs[input];
  full.insert(full.begin(), shape.size() - full.size(), 1);
  return full;
}

StencilTiling StencilTiling::of(const expression::Program& program, const Stencil& stencil) {
  constexpr std::size_t kWarp = 32;
  constexpr std::size_t kMostRows = 4;
  constexpr std::size_t kMostValues = 64;  // That a thread keeps in registers.
  const Shape& shape = stencil.shape;
  StencilTiling tiling{.item_threads = product_of(shape)};
  if (tiling.item_threads < kWarp) tiling.spacing = kMapThreads;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && product_of(std::span{shape}.subspan(axis + 1)) >= kWarp)
      tiling.row_axis = static_cast<int>(axis);
  }
  if (tiling.row_axis < 0) return tiling;
  const std::size_t extent = shape[tiling.row_axis];
  tiling.rows = std::bit_floor(std::clamp<std::size_t>(
      std::min({extent, kMostUnrolled / (size_of(program) + 1), kMostValues / stencil.taps.size()}),
      1, kMostRows));
  tiling.item_threads = tiling.item_threads / extent * parts_of(extent, tiling.rows);
  return tiling;
}

std::size_t StencilTiling::threads_for(std::size_t items) const {
  return parts_of(items, kTimes * spacing) * spacing * item_threads;
}

std::size_t cycle_of(const MapPlan& plan) {
  if (plan.stencil || plan.program.uses(Op::kArray)) return plan.item;
  return plan.program.uses(Op::kChannel) ? plan.channels : 1;
}

std::optional<Tiling> Tiling::of(const MapPlan& plan) {
  std::size_t widest = plan.output.sample_bytes();
  bool packs = !plan.stencil && plan.contiguous && std::has_single_bit(widest);
  for (const Encoding& input : plan.inputs) {
    widest = std::max(widest, input.sample_bytes());
    packs = packs && std::has_single_bit(input.sample_bytes());
  }
  const std::size_t lanes = kVectorBytes / widest;
  const std::size_t size = size_of(plan.program) * lanes;
  if (!packs || size > kMostUnrolled) return std::nullopt;

  // A line that is no whole number of blocks is made long, so that its last block wastes little.
  const std::size_t block = kMapThreads * lanes;
  const std::size_t least = std::max<std::size_t>(std::lcm(cycle_of(plan), lanes), 1);
  return Tiling{.lanes = lanes,
                .period = block % least == 0 ? block : (8 * block + least - 1) / least * least,
                .lines = plan.program.uses(Op::kArray) ? 8U : 4U,
                .unroll = 4 * size <= kMostUnrolled ? 4U : 1U};
}

}  // namespace cudachunk::kernels
