#include "plugins/core/api/description.hpp"

#include <algorithm>
#include <span>

#include "plugins/core/caps.hpp"
#include "plugins/core/error.hpp"
#include "plugins/core/item.hpp"
#include "plugins/core/planes.hpp"

namespace cudachunk {
namespace {

using Extents = std::vector<std::int64_t>;

Description dense(SampleType type, Extents shape) {
  Extents strides(shape.size());
  auto step = static_cast<std::int64_t>(info(type).bytes);
  for (std::size_t axis = shape.size(); axis-- != 0; step *= shape[axis]) strides[axis] = step;
  return {type, std::move(shape), std::move(strides)};
}

// The distance between planes, if there is just one, in whole samples.
std::optional<std::int64_t> spacing(std::span<const gsize> offsets, SampleType type) {
  if (offsets.size() < 2) return 0;
  const gsize step = offsets[1] - offsets[0];
  const auto differs = [&](gsize a, gsize b) { return b <= a || b - a != step; };
  if (step % info(type).bytes != 0 || std::ranges::adjacent_find(offsets, differs) != offsets.end())
    return std::nullopt;
  return step;
}

std::optional<Description> as_array(const TensorFormat& tensor, GstBuffer* /*buffer*/,
                                    std::size_t size) {
  Extents shape{tensor.item_dims.begin(), tensor.item_dims.end()};
  if (tensor.is_stream)
    shape.insert(shape.begin(), static_cast<std::int64_t>(size / tensor.item_bytes()));
  return dense(tensor.type, std::move(shape));
}

std::optional<Description> as_array(const GstAudioInfo& audio, GstBuffer* buffer,
                                    std::size_t size) {
  const auto type = sample_type(audio);
  if (!type) return std::nullopt;
  const GstAudioMeta* meta = is_planar_audio(audio) ? gst_buffer_get_audio_meta(buffer) : nullptr;
  const auto frames = static_cast<std::int64_t>(meta != nullptr ? meta->samples : size / audio.bpf);
  Description array = dense(*type, {frames, audio.channels});
  if (!is_planar_audio(audio)) return array;
  array.strides = {array.strides[1], frames * array.strides[1]};
  if (meta == nullptr) return array;
  const auto step = spacing({meta->offsets, static_cast<std::size_t>(audio.channels)}, *type);
  if (!step) return std::nullopt;
  array.strides[1] = *step;
  array.offset = meta->offsets[0];
  return array;
}

std::optional<Description> as_array(const GstVideoInfo& video, GstBuffer* /*buffer*/,
                                    std::size_t /*size*/) {
  if (!has_whole_samples(*video.finfo)) return std::nullopt;
  const Item item = item_of(video);
  const SampleType type = item.encoding.bytes == 1 ? SampleType::kUint8 : SampleType::kUint16;
  const std::size_t planes = item.planes.size();
  const auto step = spacing({video.offset, planes}, type);
  const auto alike = [&](gint stride) {
    return stride == video.stride[0] && stride > 0 && stride % item.encoding.bytes == 0;
  };
  if (!item.shape || item.encoding.big_endian || !step ||
      !std::ranges::all_of(std::span{video.stride, planes}, alike)) {
    return std::nullopt;
  }
  Description array = dense(type, {item.shape->begin(), item.shape->end()});
  array.strides[planes > 1 ? 1 : 0] = video.stride[0];
  if (planes > 1) array.strides[0] = *step;
  array.offset = video.offset[0];
  return array;
}

std::size_t end_of(const Description& array) {
  std::size_t end = array.offset + info(array.type).bytes;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] == 0) return 0;
    end += (array.shape[axis] - 1) * array.strides[axis];
  }
  return end;
}

bool fits(const Format& format, const Description& array, std::size_t size) {
  const auto* video = std::get_if<GstVideoInfo>(&format);
  if (video == nullptr)
    return is_planar_audio(format) ? end_of(array) <= size
                                   : end_of(array) == size && size % unit_bytes(format) == 0;
  for (guint index = 0; has_plain_planes(*video->finfo) && index < GST_VIDEO_INFO_N_PLANES(video);
       ++index) {
    const Plane plane = plane_of(*video, index);
    if (plane.offset + (plane.rows - 1) * plane.stride + plane.row_bytes > size) return false;
  }
  return true;
}

}  // namespace

std::optional<Format> format_of(const GstCaps* caps, GstBuffer* buffer) {
  if (caps == nullptr || gst_caps_is_any(caps)) return std::nullopt;
  if (!gst_caps_is_fixed(caps))
    throw FormatError{"A buffer's caps must be fixed. They are: " + to_string(caps)};
  if (!is_raw(caps)) return std::nullopt;
  Format format = parse_format(caps);
  auto* video = std::get_if<GstVideoInfo>(&format);
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
      video != nullptr && meta != nullptr) {
    std::ranges::copy(meta->offset, video->offset);
    std::ranges::copy(meta->stride, video->stride);
  }
  return format;
}

Description describe(const std::optional<Format>& format, GstBuffer* buffer, std::size_t size) {
  Description bytes = dense(SampleType::kUint8, {static_cast<std::int64_t>(size)});
  if (!format || size == 0) return bytes;
  Description array =
      std::visit([&](const auto& media) { return as_array(media, buffer, size); }, *format)
          .value_or(bytes);
  if (!fits(*format, array, size)) {
    throw FormatError{"A buffer of " + std::to_string(size) + " bytes does not fit its caps: one " +
                      unit_name(*format) + " has " + std::to_string(unit_bytes(*format)) + "."};
  }
  return array;
}

}  // namespace cudachunk
