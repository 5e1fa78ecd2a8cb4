#include "kernels/formats/store/chunk_sink.hpp"

#include <algorithm>

namespace cudachunk::store {

// From the innermost axis on, each is whole if it fits, or else cut into equal parts.
Chunking Chunking::of(SampleType type, const Shape& item) {
  using kernels::parts_of;
  constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
  Shape chunk(item.size() + 1);
  std::size_t room = kChunkBytes / info(type).bytes;
  for (std::size_t axis = item.size(); axis != 0; --axis) {
    const std::size_t extent = item[axis - 1];
    chunk[axis] = parts_of(extent, parts_of(extent, room));
    room = std::max<std::size_t>(room / extent, 1);
  }
  chunk.front() = room;
  return {type, item, chunk};
}

Shape Chunking::shape_of(std::uint64_t items) const {
  Shape shape = item;
  shape.insert(shape.begin(), items);
  return shape;
}

}  // namespace cudachunk::store
