#include "kernels/formats/store/grid.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/user_error.hpp"

namespace cudachunk::store {
namespace {

using kernels::parts_of;

constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 60;

struct CopiedAxis {
  std::size_t count;
  std::size_t from_stride;
  std::size_t to_stride;
};

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
void copy_box(std::span<const CopiedAxis> axes, std::size_t bytes, const std::byte* from,
              std::byte* to) {
  const auto [count, from_stride, to_stride] = axes.front();
  for (std::size_t n = 0; n < count; ++n, from += from_stride, to += to_stride) {
    if (axes.size() == 1) {
      std::memcpy(to, from, bytes);
    } else {
      copy_box(axes.subspan(1), bytes, from, to);
    }
  }
}

}  // namespace

std::uint64_t checked_bytes(const Shape& shape, std::size_t sample_bytes) {
  if (shape.empty() || shape.size() > kMostAxes) {
    throw InputError{"has " + std::to_string(shape.size()) + " axes; the limit is " +
                     std::to_string(kMostAxes) + "."};
  }
  std::uint64_t bytes = sample_bytes;
  for (std::size_t axis = shape.size(); axis-- != 0; bytes *= shape[axis]) {
    if (shape[axis] == 0 && axis != 0)
      throw InputError{"has the shape " + to_string(shape) + ", whose items are empty."};
    if (shape[axis] > kMostBytes / bytes)
      throw InputError{"has the shape " + to_string(shape) + ", beyond the limit of 2^60 bytes."};
  }
  return bytes;
}

Grid::Grid(Shape shape, Shape chunk, std::size_t sample_bytes, Shape order)
    : shape_{std::move(shape)}, chunk_{std::move(chunk)}, order_{std::move(order)} {
  checked_bytes(shape_, sample_bytes);
  if (chunk_.size() != shape_.size() || std::ranges::count(chunk_, 0) != 0)
    throw InputError{"has chunks of " + to_string(chunk_) + " for the shape " + to_string(shape_) +
                     "."};
  chunk_bytes_ = checked_bytes(chunk_, sample_bytes);
  if (order_.empty()) {
    order_.resize(shape_.size());
    std::iota(order_.begin(), order_.end(), 0);
  }
  strides_.assign(shape_.size(), sample_bytes);
  for (std::size_t axis = shape_.size() - 1; axis != 0; --axis) {
    strides_[axis - 1] = strides_[axis] * shape_[axis];
    chunks_per_row_ *= parts_of(shape_[axis], chunk_[axis]);
  }
  std::size_t cut = shape_.size() - 1;
  while (cut != 0 && chunk_[cut] == shape_[cut]) --cut;
  if (std::ranges::is_sorted(order_) && product_of(std::span{chunk_}.first(cut)) == 1)
    slab_bytes_ = std::max<std::size_t>(shape_[cut], 1) * strides_[cut];
}

Shape Grid::origin_of(std::uint64_t number) const {
  Shape origin(shape_.size());
  for (std::size_t axis = shape_.size() - 1; axis != 0; --axis) {
    const std::uint64_t count = parts_of(shape_[axis], chunk_[axis]);
    origin[axis] = number % count * chunk_[axis];
    number /= count;
  }
  origin.front() = number * chunk_.front();
  return origin;
}

Interval Grid::chunks_of(Interval items) const {
  return {items.first / chunk_.front() * chunks_per_row_,
          parts_of(items.end, chunk_.front()) * chunks_per_row_};
}

Grid::Run Grid::run_at(std::uint64_t byte) const {
  const std::uint64_t within = byte % slab_bytes_;
  const std::uint64_t offset = within % chunk_bytes_;
  return {byte / slab_bytes_ * parts_of(slab_bytes_, chunk_bytes_) + within / chunk_bytes_, offset,
          std::min(chunk_bytes_ - offset, slab_bytes_ - within)};
}

std::optional<std::uint64_t> Grid::offset_among(Interval items, std::uint64_t number) const {
  if (!has_runs()) return std::nullopt;
  const std::uint64_t per_slab = parts_of(slab_bytes_, chunk_bytes_);
  const std::uint64_t start = number / per_slab * slab_bytes_ + number % per_slab * chunk_bytes_;
  const bool is_inside = run_at(start).size == chunk_bytes_ &&
                         start >= items.first * item_bytes() &&
                         start + chunk_bytes_ <= items.end * item_bytes();
  return is_inside ? std::optional{start - items.first * item_bytes()} : std::nullopt;
}

void Grid::place(std::uint64_t number, ConstBytes chunk, Interval items, Bytes to) const {
  const Shape origin = origin_of(number);
  const std::byte* from = chunk.data();
  std::byte* first = to.data();
  std::vector<CopiedAxis> axes;
  for (std::size_t stride = chunk_bytes_; const std::size_t axis : order_) {
    const Interval wanted = axis == 0 ? items : Interval{0, shape_[axis]};
    const std::size_t begin = std::max(origin[axis], wanted.first);
    stride /= chunk_[axis];
    axes.push_back(
        {std::min(origin[axis] + chunk_[axis], wanted.end) - begin, stride, strides_[axis]});
    from += (begin - origin[axis]) * stride;
    first += (begin - wanted.first) * strides_[axis];
  }
  std::size_t bytes = sample_bytes();
  for (; axes.size() > 1 && axes.back().from_stride == bytes && axes.back().to_stride == bytes;
       axes.pop_back())
    bytes *= axes.back().count;
  copy_box(axes, bytes, from, first);
}

}  // namespace cudachunk::store
