#include "kernels/operations/map/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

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

std::size_t cycle_of(const MapPlan& plan) {
  if (plan.program.uses(Op::kArray)) return plan.item;
  return plan.program.uses(Op::kChannel) ? plan.channels : 1;
}

std::optional<Tiling> Tiling::of(const MapPlan& plan) {
  std::size_t widest = plan.output.sample_bytes();
  bool packs = plan.contiguous && std::has_single_bit(widest);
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
