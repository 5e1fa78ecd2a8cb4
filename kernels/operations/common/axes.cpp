#include "kernels/operations/common/axes.hpp"

#include <algorithm>

namespace cudachunk::kernels {

Layout array_of(const Layout& input) {
  if (!input.has_shape()) {
    throw InputError{"A " + input.name +
                     " is subsampled, so it has no axes. Put videoconvert ! video/x-raw,format=RGB "
                     "before cudaupload, or ask for Y444 or GRAY8."};
  }
  Layout item = input.array_item();
  if (item.shape.size() > kMostAxes) {
    throw InputError{"Each " + item.name + " has " + std::to_string(item.shape.size()) +
                     " axes; the limit is " + std::to_string(kMostAxes) + "."};
  }
  return item;
}

std::string describe_axes(const Layout& item) {
  if (item.shape.empty()) return "the stream has only axis 0, which is time";
  return "the stream has " + std::to_string(item.shape.size() + 1) + " axes: time, and " +
         to_string(item.shape) + " for each item";
}

std::vector<std::size_t> find_axes(const std::string& property, std::span<const std::int64_t> axes,
                                   const Layout& item) {
  const std::int64_t rank = std::ssize(item.shape) + 1;
  std::vector<std::size_t> found;
  for (const std::int64_t axis : axes) {
    const std::string named = property + " names axis " + std::to_string(axis);
    if (axis < -rank || axis >= rank)
      throw InputError{named + ", but " + describe_axes(item) + "."};
    const auto number = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
    if (std::ranges::count(found, number) != 0)
      throw InputError{named + " a second time, as " + describe_axes(item) + "."};
    found.push_back(number);
  }
  return found;
}

Cadence cadence_of_reach(std::int64_t least, std::int64_t most, Edge edge) {
  const std::int64_t back = std::max<std::int64_t>(-least, 0);
  const std::int64_t ahead = std::max<std::int64_t>(most, 0);
  if (edge == Edge::kWrap && back + ahead != 0) {
    throw UserError{
        "Time cannot wrap, but edge=wrap is set and the neighbours reach along axis 0. Choose "
        "another edge, or reach only within each item."};
  }
  // What lies before the first item is reflected from those after it, and likewise at the end.
  const auto reflected = [&](std::int64_t reach) {
    if (edge == Edge::kReflect) return reach - 1;
    return edge == Edge::kMirror ? reach : 0;
  };
  return {.history = static_cast<std::uint64_t>(std::max(back, reflected(ahead))),
          .lookahead = std::max(ahead, reflected(back))};
}

RunItems run_items_of(const Window& window, std::uint64_t earlier) {
  return {window.data, window.held_items().at(window.held_count, 0),
          static_cast<std::int64_t>(window.count), static_cast<std::int64_t>(earlier)};
}

}  // namespace cudachunk::kernels
