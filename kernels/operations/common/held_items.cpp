#include "kernels/operations/common/held_items.hpp"

#include "kernels/operations/common/rearrange.hpp"

namespace cudachunk::kernels {

void HeldItems::keep(Stream& stream, const Items& chunk, std::size_t count) {
  const std::size_t bytes = chunk.channels * chunk.encoding.sample_bytes();
  const std::size_t added = std::min(count, chunk.count);
  const std::size_t staying = count - added;
  const Items stay = before(chunk).held_items().slice(count_ - staying, staying);
  const std::size_t dropped = (count_ - staying) * bytes;
  count_ = count;
  if (count == 0) return;
  if (staying != 0 && dropped + count * bytes <= room_) {
    data_ = stay.data;
    room_ -= dropped;
  } else {
    if (staying != 0) std::swap(sides_[0], sides_[1]);
    data_ = sides_[0].reserve<std::uint8_t>(stream, count * bytes);
    room_ = sides_[0].capacity();
    copy_items(stream, stay, data_);
  }
  copy_items(stream, chunk.slice(chunk.count - added, added), data_ + staying * bytes);
}

}  // namespace cudachunk::kernels
