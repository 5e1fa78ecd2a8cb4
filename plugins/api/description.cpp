#include "plugins/api/description.hpp"

#include <algorithm>

#include "plugins/format/caps.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

std::optional<Layout> as_array(const Format& format, GstBuffer* buffer, std::size_t size) {
  Layout array = layout_of(format);
  if (array.media == Media::kVideo) {
    if (array.strides.empty() || array.encoding.big_endian) return std::nullopt;
    array.type = array.encoding.bytes == 1 ? SampleType::kUint8 : SampleType::kUint16;
  }
  if (!array.type) return std::nullopt;
  if (is_framed(format)) return array;
  const GstAudioMeta* meta = array.planar ? gst_buffer_get_audio_meta(buffer) : nullptr;
  const std::size_t items = meta != nullptr ? meta->samples : size / array.bytes;
  const std::size_t sample = array.encoding.sample_bytes();
  array.shape.insert(array.shape.begin(), items);
  array.strides.insert(array.strides.begin(), array.bytes);
  if (array.planar) array.strides = {sample, items * sample};
  if (meta == nullptr) return array;
  const auto spacing = plane_spacing({meta->offsets, array.shape[1]}, sample);
  if (!spacing) return std::nullopt;
  array.strides[1] = *spacing;
  array.offset = meta->offsets[0];
  return array;
}

std::size_t end_of(const Layout& array) {
  std::size_t end = array.offset + array.encoding.sample_bytes();
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] == 0) return 0;
    end += (array.shape[axis] - 1) * array.strides[axis];
  }
  return end;
}

bool fits(const Format& format, const Layout& array, std::size_t size) {
  const auto* video = std::get_if<GstVideoInfo>(&format);
  if (video == nullptr)
    return is_planar_audio(format) ? end_of(array) <= size
                                   : end_of(array) == size && size % unit_bytes(format) == 0;
  for (guint index = 0; has_plain_planes(*video->finfo) && index < GST_VIDEO_INFO_N_PLANES(video);
       ++index) {
    const Layout plane = plane_of(*video, index);
    if (plane.offset + (plane.rows() - 1) * plane.row_stride() + plane.row_bytes() > size)
      return false;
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

Layout describe(const std::optional<Format>& format, GstBuffer* buffer, std::size_t size) {
  Layout bytes = Layout::dense(SampleType::kUint8, {size});
  if (!format || size == 0) return bytes;
  Layout array = as_array(*format, buffer, size).value_or(bytes);
  if (!fits(*format, array, size)) {
    throw FormatError{"A buffer of " + std::to_string(size) + " bytes does not fit its caps: one " +
                      unit_name(*format) + " has " + std::to_string(unit_bytes(*format)) + "."};
  }
  return array;
}

}  // namespace cudachunk
