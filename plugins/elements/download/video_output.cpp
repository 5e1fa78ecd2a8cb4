#include "plugins/elements/download/video_output.hpp"

#include <cstring>

#include "kernels/operations/common/byte_order.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk {
namespace {

constexpr double kUsualRate = 25;  // As rawvideoparse's.

CapsPtr frames_of(std::string_view formats) {
  return video_caps(kSystemFeature, [&](const auto& format) { return is_among(format, formats); });
}

CapsPtr any_frames() { return frames_of("GRAY8 RGB RGBA GRAY16_LE GRAY16_BE RGBA64_LE RGBA64_BE"); }

// GStreamer has no RGB of 16 bits without alpha. The other byte order is all that PNG has.
CapsPtr frames_of(const TensorFormat& tensor) {
  const std::vector<int> dims = tensor.batched ? tensor.frames().item_dims : tensor.item_dims;
  const int channels = dims.size() == 3 ? dims[2] : 1;
  const bool wide = tensor.type == SampleType::kUint16;
  if ((!wide && tensor.type != SampleType::kUint8) || (dims.size() != 2 && dims.size() != 3) ||
      channels == 2 || channels > 4)
    return CapsPtr{gst_caps_new_empty()};
  const char* colour = channels == 3 ? "RGB" : "RGBA";
  const char* gray = wide ? "GRAY16_LE GRAY16_BE" : "GRAY8";
  if (wide) colour = "RGBA64_LE RGBA64_BE";
  CapsPtr caps = frames_of(channels == 1 ? gray : colour);
  gst_caps_set_simple(caps.get(), "height", G_TYPE_INT, dims[0], "width", G_TYPE_INT, dims[1],
                      nullptr);
  return caps;
}

}  // namespace

CapsPtr VideoOutput::across(GstPadDirection direction, GstCaps* caps) {
  const CapsPtr tensors{gst_caps_from_string("tensor/strided; other/tensors")};
  CapsPtr any = across_conversion(direction, caps, to_device_caps(tensors.get()), any_frames());
  if (direction == GST_PAD_SRC || gst_caps_is_empty(any.get()) || !is_raw(caps)) return any;
  try {
    return frames_of(std::get<TensorFormat>(parse_format(caps)));
  } catch (const FormatError&) {
    return any;  // Fields are missing that later caps may have.
  }
}

VideoOutput::VideoOutput(GstPad* src_pad, const TensorFormat& input, GstCaps* options)
    : image_bytes_{unit_bytes(unbatched(input))} {
  const CapsPtr taken{gst_pad_peer_query_caps(src_pad, options)};
  CapsPtr caps{gst_caps_copy_nth(gst_caps_is_empty(taken.get()) ? options : taken.get(), 0)};
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  int frames = 0;
  int seconds = 1;
  gst_util_double_to_fraction(input.rate > 0 ? std::min(input.rate, 1e9) : kUsualRate, &frames,
                              &seconds);
  if (!gst_structure_has_field(fields, "framerate"))
    gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
  gst_structure_fixate_field_nearest_fraction(fields, "framerate", frames, seconds);
  if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
  for (const char* little_endian : {"GRAY16_LE", "RGBA64_LE"})
    gst_structure_fixate_field_string(fields, "format", little_endian);
  caps.reset(gst_caps_fixate(caps.release()));
  video_ = std::get<GstVideoInfo>(parse_format(caps.get()));
}

CapsPtr VideoOutput::caps() const { return CapsPtr{gst_video_info_to_caps(&video_)}; }

GstClockTime VideoOutput::time_of(std::uint64_t frame) const {
  if (video_.fps_n == 0) return GST_CLOCK_TIME_NONE;
  return gst_util_uint64_scale(frame, GST_SECOND * video_.fps_d, video_.fps_n);
}

EventPtr VideoOutput::note(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT) return event;
  GstSegment segment;
  gst_event_copy_segment(event.get(), &segment);
  next_ = 0;
  if (segment.format != GST_FORMAT_BYTES) return event;
  next_ = segment.start / image_bytes_;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  if (video_.fps_n != 0) segment.start = segment.time = segment.position = time_of(next_);
  return segment_like(event.get(), segment);
}

VideoOutput VideoOutput::advance(std::size_t bytes) {
  VideoOutput before = *this;
  next_ += bytes / image_bytes_;
  return before;
}

BufferPtr VideoOutput::frame_of(GstBuffer* images, std::size_t offset) const {
  const auto rows = static_cast<std::size_t>(video_.height);
  const std::size_t row_bytes = image_bytes_ / rows;
  const bool swaps = video_.finfo->bits > 8 && !GST_VIDEO_FORMAT_INFO_IS_LE(video_.finfo);
  BufferPtr frame = metadata_of(images);
  if (video_.size == image_bytes_ && !swaps) {
    gst_buffer_copy_into(frame.get(), images, GST_BUFFER_COPY_MEMORY, offset, image_bytes_);
    return frame;
  }
  MemoryPtr memory = try_system_memory(video_.size);
  GstMapInfo map{};
  if (!memory || !gst_memory_map(memory.get(), &map, GST_MAP_WRITE)) throw std::bad_alloc{};
  const std::size_t pixel_in = row_bytes / video_.width;
  const auto pixel_out = static_cast<std::size_t>(video_.finfo->pixel_stride[0]);
  std::memset(map.data, 0, map.size);
  for (std::size_t row = 0; row < rows; ++row) {
    std::uint8_t* to = map.data + row * video_.stride[0];
    gst_buffer_extract(images, offset + row * row_bytes, to, row_bytes);
    // Pixels without alpha move apart, and become opaque.
    for (std::size_t pixel = video_.width; pixel_in != pixel_out && pixel-- != 0;) {
      std::memmove(to + pixel * pixel_out, to + pixel * pixel_in, pixel_in);
      std::memset(to + pixel * pixel_out + pixel_in, 0xff, pixel_out - pixel_in);
    }
  }
  if (swaps) kernels::swap_bytes(std::as_writable_bytes(std::span{map.data, map.size}), 2);
  gst_memory_unmap(memory.get(), &map);
  gst_buffer_append_memory(frame.get(), memory.release());
  return frame;
}

GstFlowReturn VideoOutput::split(GstBuffer* images,
                                 const std::function<GstFlowReturn(BufferPtr)>& push) const {
  const std::size_t count = gst_buffer_get_size(images) / image_bytes_;
  const auto times = frame_times(images);
  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t n = 0; n < count && flow == GST_FLOW_OK; ++n) {
    BufferPtr frame = frame_of(images, n * image_bytes_);
    frame->duration = GST_BUFFER_DURATION_IS_VALID(images) ? images->duration / count : time_of(1);
    if (!GST_BUFFER_PTS_IS_VALID(images)) {
      frame->pts = time_of(next_ + n);
    } else if (times.size() == count) {
      frame->pts = times[n];
    } else if (GST_BUFFER_DURATION_IS_VALID(frame.get())) {
      frame->pts += n * frame->duration;
    }
    frame->dts = GST_CLOCK_TIME_NONE;
    frame->offset = next_ + n;
    frame->offset_end = frame->offset + 1;
    if (n != 0) GST_BUFFER_FLAG_UNSET(frame.get(), GST_BUFFER_FLAG_DISCONT);
    flow = push(std::move(frame));
  }
  return flow;
}

}  // namespace cudachunk
