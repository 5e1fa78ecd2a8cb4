#include "kernels/operations/common/walk.hpp"

#include <bit>

namespace cudachunk::kernels {

// Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
Divisor::Divisor(std::uint64_t value)
    : value_{value}, shift_{static_cast<int>(std::bit_width(value - 1))} {
  factor_ = static_cast<std::uint64_t>((((Wide{1} << shift_) - value) << 64) / value) + 1;
}

Axes merged(const Axes& axes) {
  Axes fewer;
  for (const Axis& axis : axes) {
    if (!fewer.empty() &&
        fewer.back().stride == static_cast<std::int64_t>(axis.extent) * axis.stride) {
      fewer.back() = {fewer.back().extent * axis.extent, axis.stride};
    } else if (fewer.empty() || axis.extent != 1) {
      fewer.push_back(axis);
    }
  }
  return fewer;
}

Walk::Walk(const Axes& axes) {
  Axes rest = merged(axes);
  for (; rest.size() > 1; rest.pop_back(), ++inner_count_) {
    extents_.at(inner_count_) = Divisor{rest.back().extent};
    strides_.at(inner_count_) = rest.back().stride;
  }
  if (!rest.empty()) outer_stride_ = rest.front().stride;
}

}  // namespace cudachunk::kernels
