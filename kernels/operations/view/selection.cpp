#include "kernels/operations/view/selection.hpp"

#include <algorithm>

#include "kernels/operations/common/axes.hpp"

namespace cudachunk::kernels {
namespace {

using Kind = Subscript::Kind;

// Gives every axis a subscript of its own.
void spell_out(std::vector<Subscript>& index, const Layout& item) {
  const auto named = std::ranges::count_if(index, [](const Subscript& entry) {
    return entry.kind == Kind::kSlice || entry.kind == Kind::kNumber;
  });
  const std::int64_t rank = std::ssize(item.shape) + 1;
  if (named > rank) {
    throw InputError{"index has " + std::to_string(named) + " entries, but " + describe_axes(item) +
                     "."};
  }
  auto rest = std::ranges::find(index, Kind::kEllipsis, &Subscript::kind);
  if (rest != index.end()) rest = index.erase(rest);
  index.insert(rest, rank - named, Subscript{});
}

void check_time(const Subscript& time) {
  const std::string rule = "The first entry of index is for time, which takes ";
  if (time.kind == Kind::kNumber) {
    const std::int64_t at = time.start.value_or(0);
    throw InputError{rule + "only a slice. For one item, write " + std::to_string(at) + ':' +
                     (at == -1 ? "" : std::to_string(at + 1)) + "."};
  }
  if (time.kind != Kind::kSlice) throw InputError{rule + "only a slice, such as : or ::10."};
  if (time.step < 0) throw InputError{rule + "only a positive step."};
}

// The first place of a slice, and how many it has.
std::pair<std::int64_t, std::int64_t> resolve(const Subscript& slice, std::int64_t extent) {
  const bool backwards = slice.step < 0;
  const std::int64_t low = backwards ? -1 : 0;
  const std::int64_t high = extent + low;
  const auto place = [&](std::optional<std::int64_t> at, std::int64_t absent) {
    return at ? std::clamp(*at < 0 ? *at + extent : *at, low, high) : absent;
  };
  const std::int64_t first = place(slice.start, backwards ? high : low);
  const std::int64_t end = place(slice.stop, backwards ? low : high);
  const std::int64_t distance = std::max<std::int64_t>(backwards ? first - end : end - first, 0);
  return {first, parts_of(distance, std::abs(slice.step))};
}

}  // namespace

Selection Selection::of(std::vector<Subscript> index, const Layout& item) {
  spell_out(index, item);
  const Subscript& time = index.front();
  check_time(time);
  Selection picked{.time = {time.start.value_or(0), time.stop.value_or(kEndless)},
                   .step = static_cast<std::uint64_t>(time.step)};
  for (int axis = 0; const Subscript& entry : std::span{index}.subspan(1)) {
    if (entry.kind == Kind::kNewAxis) {
      picked.axes.push_back({1, 0});
      picked.origins.push_back(kNew);
      continue;
    }
    const auto extent = static_cast<std::int64_t>(item.shape[axis]);
    const auto stride = static_cast<std::int64_t>(item.strides[axis]);
    const std::string place =
        " axis " + std::to_string(axis + 1) + ", whose length is " + std::to_string(extent) + ".";
    if (entry.kind == Kind::kNumber) {
      const std::int64_t at = entry.start.value_or(0);
      if (at < -extent || at >= extent)
        throw InputError{"index has " + std::to_string(at) + ", which is beyond" + place};
      picked.offset += (at < 0 ? at + extent : at) * stride;
    } else {
      const auto [first, count] = resolve(entry, extent);
      if (count == 0) throw InputError{"index leaves nothing of" + place};
      picked.offset += first * stride;
      picked.axes.push_back(
          {static_cast<std::size_t>(count), count == 1 ? stride : stride * entry.step});
      picked.origins.push_back(axis);
    }
    ++axis;
  }
  return picked;
}

void Selection::transpose(std::vector<std::int64_t> order) {
  if (order.empty()) return;
  const Layout item{.shape = shape()};
  std::vector<std::size_t> found = find_axes("transpose", order, item);
  if (found.front() == 0) found.erase(found.begin());
  if (found.size() != axes.size() || std::ranges::count(found, 0) != 0) {
    throw InputError{
        "transpose must name each of the item's axes once, counting from 1 as in 2,1, because time "
        "stays first. Here " +
        describe_axes(item) + "."};
  }
  const Selection before = *this;
  for (std::size_t axis = 0; axis < found.size(); ++axis) {
    axes[axis] = before.axes[found[axis] - 1];
    origins[axis] = before.origins[found[axis] - 1];
  }
}

Shape Selection::shape() const {
  Shape extents;
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

Shape reshaped(const Shape& item, const std::vector<std::int64_t>& dims) {
  Shape shape;
  for (const std::int64_t dim : dims) shape.push_back(std::abs(dim));
  const auto open = std::ranges::find(dims, -1);
  if (open == dims.end()) return shape;
  const std::size_t known = product_of(shape);
  if (product_of(item) % known != 0) {
    throw InputError{"reshape has a -1, but the other dims make " + std::to_string(known) +
                     " samples, which do not divide an item of shape " + to_string(item) + "."};
  }
  shape[open - dims.begin()] = product_of(item) / known;
  return shape;
}

}  // namespace cudachunk::kernels
