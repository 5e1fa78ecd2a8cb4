#include "plugins/kernel/launches.hpp"

#include <algorithm>

#include "plugins/core/error.hpp"
#include "plugins/core/item.hpp"

namespace cudachunk {
namespace {

using Shape = std::vector<std::size_t>;

KernelChunk::Strides dense_strides(const Shape& shape) {
  KernelChunk::Strides strides{.item = 1};
  for (std::size_t axis = shape.size(); axis-- != 0;) {
    strides.axis[axis] = strides.item;
    strides.item *= static_cast<long long>(shape[axis]);
  }
  return strides;
}

KernelChunk dense_chunk(const Shape& shape, std::size_t units, std::uint64_t first) {
  const KernelChunk::Strides strides = dense_strides(shape);
  KernelChunk chunk{.samples = static_cast<long long>(units) * strides.item,
                    .items = static_cast<long long>(units),
                    .first = static_cast<long long>(first),
                    .rank = static_cast<int>(shape.size()),
                    .in = strides,
                    .out = strides};
  std::ranges::fill(chunk.shape, 1);
  std::ranges::copy(shape, std::begin(chunk.shape));
  return chunk;
}

// `before` counts the samples of the earlier planes, which is where a tensor has this one.
std::byte* place_plane(const Operand& operand, int plane, std::size_t before,
                       KernelChunk::Strides& strides) {
  const std::size_t bytes = item_of(*operand.format).encoding.sample_bytes();
  const GstVideoInfo* video = operand.layout();
  strides.item = static_cast<long long>(operand.size / bytes);
  if (video == nullptr) return operand.data() + before * bytes;
  strides.axis[0] = video->stride[plane] / static_cast<long long>(bytes);
  return operand.data() + video->offset[plane];
}

}  // namespace

bool suits_kernels(const GstVideoFormatInfo& format) {
  if (!has_whole_samples(format) || (format.n_planes == 1 && format.w_sub[1] != 0)) return false;
  GstVideoInfo video;
  gst_video_info_set_format(&video, format.format, 2, 2);
  return !item_of(video).encoding.big_endian;
}

SampleType kernel_type_of(const Format& format) {
  const Item item = item_of(format);
  if (item.shape && item.shape->size() > KernelChunk::kMostRank) {
    throw FormatError{"One " + unit_name(format) +
                      " has more than the 8 axes that a kernel can be told of."};
  }
  if (!item.planes.empty())
    return item.encoding.bytes == 1 ? SampleType::kUint8 : SampleType::kUint16;
  if (const auto type = sample_type(format)) return *type;
  throw FormatError{"C++ has no type for the samples of a " + unit_name(format) +
                    ". Put cudachunkmap expr=x type=float32 before this element."};
}

std::vector<KernelLaunch> launches_of(const Operand& in, const Operand& out, std::size_t units,
                                      std::uint64_t first) {
  const Item item = item_of(*in.format);
  std::vector<KernelLaunch> launches;
  if (item.planes.empty()) {
    KernelChunk chunk = dense_chunk(item.shape.value_or(Shape{}), units, first);
    const KernelChunk::Strides planar{.item = 1, .axis = {chunk.items}};
    if (is_planar_audio(*in.format)) chunk.in = planar;
    if (is_planar_audio(*out.format)) chunk.out = planar;
    launches.push_back({in.data(), out.data(), chunk});
  }
  for (std::size_t before = 0; const PlaneSamples& plane : item.planes) {
    KernelChunk chunk = dense_chunk({plane.rows, plane.columns, plane.slots.size()}, 1, first);
    chunk.plane = static_cast<int>(launches.size());
    const std::byte* from = place_plane(in, chunk.plane, before, chunk.in);
    std::byte* to = place_plane(out, chunk.plane, before, chunk.out);
    launches.push_back({from, to, chunk});
    before += plane.count();
  }
  return launches;
}

}  // namespace cudachunk
