#include "kernels/operations/common/packer.hpp"

#include <bit>

#include "kernels/operations/common/rearrange.hpp"

namespace cudachunk::kernels {
namespace {

void copy_planes(Stream& stream, std::uint8_t* to, const Layout& to_frame, const std::uint8_t* from,
                 const Layout& from_frame) {
  for (std::size_t index = 0; const Layout& plane : from_frame.planes) {
    const Layout& target = to_frame.planes[index++];
    stream.copy({reinterpret_cast<std::byte*>(to + target.offset),
                 reinterpret_cast<const std::byte*>(from + plane.offset), target.row_stride(),
                 plane.row_stride(), plane.rows(), plane.row_bytes()});
  }
}

}  // namespace

void pack_samples(Stream& stream, const Items& items, Interval samples, std::uint8_t* to) {
  const Layout& layout = *items.layout;
  const std::size_t bytes = items.encoding.sample_bytes();
  if (layout.is_packed()) {
    rearrange(stream, items.data + samples.first * bytes, {}, samples.size() * bytes, to);
  } else if (layout.planar) {
    copy_items(stream, items.slice(samples.first / items.channels, samples.size() / items.channels),
               to);
  } else {
    copy_planes(stream, to, layout.packed(), items.data, layout);
  }
}

Items Packer::items_at(std::uint8_t* data, std::size_t count) const {
  return {data,          packed_.encoding,
          count,         packed_.samples(),
          packed_.bytes, packed_.encoding.sample_bytes(),
          &packed_};
}

Items Packer::pack(Stream& stream, std::span<const Stretch> stretches, Interval items) {
  const std::size_t bytes = packed_.encoding.sample_bytes();
  const Interval wanted{items.first * packed_.samples(), items.end * packed_.samples()};
  std::uint8_t* copy = nullptr;
  for (std::size_t at = 0; const Stretch& stretch : stretches) {
    const Interval part = wanted.within({at, at + stretch.count});
    const Interval own{stretch.first + part.first - at, stretch.first + part.end - at};
    at += stretch.count;
    if (part.empty()) continue;
    if (part == wanted && stretch.items.layout->is_packed()) {
      std::uint8_t* data = stretch.items.data + own.first * bytes;
      if (!std::has_single_bit(bytes) || reinterpret_cast<std::uintptr_t>(data) % bytes == 0)
        return items_at(data, items.size());
    }
    copy = space_.reserve<std::uint8_t>(stream, wanted.size() * bytes);
    pack_samples(stream, stretch.items, own, copy + (part.first - wanted.first) * bytes);
  }
  return items_at(copy, items.size());
}

Items Packer::room_for(Stream& stream, const Items& output) {
  const bool direct = output.count == 0 || output.layout->is_packed();
  return items_at(
      direct ? output.data : space_.reserve<std::uint8_t>(stream, output.count * packed_.bytes),
      output.count);
}

void Packer::unpack(Stream& stream, const Items& packed, const Items& output) const {
  if (packed.data == output.data) return;
  if (!output.layout->planar) {
    copy_planes(stream, output.data, *output.layout, packed.data, packed_);
    return;
  }
  Items turned = packed;
  std::swap(turned.count, turned.channels);
  std::swap(turned.item_stride, turned.channel_stride);
  copy_items(stream, turned, output.data);
}

}  // namespace cudachunk::kernels
