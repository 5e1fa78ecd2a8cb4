#include "plugins/core/position.hpp"

#include <utility>

#include "plugins/core/shard.hpp"

namespace cudachunk {
namespace {

std::uint64_t units_in(GstClockTime time, const Format& format) {
  if (!GST_CLOCK_TIME_IS_VALID(time)) return 0;
  if (const auto* audio = std::get_if<GstAudioInfo>(&format)) {
    return gst_util_uint64_scale_round(time, audio->rate, GST_SECOND);
  }
  const auto* video = std::get_if<GstVideoInfo>(&format);
  return video != nullptr
             ? gst_util_uint64_scale_round(time, video->fps_n, GST_SECOND * video->fps_d)
             : 0;
}

void rescale(guint64& bytes, std::size_t from, std::size_t to) {
  if (bytes != G_MAXUINT64) bytes = bytes / from * to;
}

}  // namespace

void Position::note(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) origin_ = next_ = 0;
  if (const auto shard = Shard::from_event(event)) origin_ = shard->first;
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) return;
  gst_event_copy_segment(event, &segment_);
  segment_is_new_ = true;
}

std::uint64_t Position::advance(GstBuffer* buffer, const Format& format, std::size_t units) {
  if (std::exchange(sought_, false)) next_ = units_in(stream_time(buffer), format);
  if (std::exchange(segment_is_new_, false) && segment_.format == GST_FORMAT_BYTES) {
    next_ = segment_.start / unit_bytes(format);
  }
  return origin_ + std::exchange(next_, next_ + units);
}

GstClockTime Position::stream_time(GstBuffer* buffer) const {
  return segment_.format == GST_FORMAT_TIME
             ? gst_segment_to_stream_time(&segment_, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

EventPtr rescale_segment(EventPtr event, std::size_t from, std::size_t to) {
  if (from == to) return event;
  return convert_byte_segment(std::move(event),
                              [&](std::uint64_t bytes) { return bytes / from * to; });
}

EventPtr convert_byte_segment(EventPtr event,
                              const std::function<std::uint64_t(std::uint64_t)>& convert) {
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT) return event;
  GstSegment segment;
  gst_event_copy_segment(event.get(), &segment);
  if (segment.format != GST_FORMAT_BYTES) return event;
  for (guint64* bytes : {&segment.base, &segment.offset, &segment.start, &segment.stop,
                         &segment.time, &segment.position, &segment.duration}) {
    if (*bytes != G_MAXUINT64) *bytes = convert(*bytes);
  }
  EventPtr scaled{gst_event_new_segment(&segment)};
  gst_event_set_seqnum(scaled.get(), gst_event_get_seqnum(event.get()));
  return scaled;
}

EventPtr rescale_seek(GstEvent* seek, std::size_t from, std::size_t to) {
  gdouble rate = 1;
  GstFormat format{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(seek, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  if (format != GST_FORMAT_BYTES || from == to || from == 0 || to == 0)
    return EventPtr{gst_event_ref(seek)};
  for (gint64* bytes : {&start, &stop}) {
    if (*bytes != -1) *bytes = *bytes / static_cast<gint64>(from) * static_cast<gint64>(to);
  }
  EventPtr scaled{gst_event_new_seek(rate, format, flags, start_type, start, stop_type, stop)};
  gst_event_set_seqnum(scaled.get(), gst_event_get_seqnum(seek));
  return scaled;
}

void rescale_offsets(GstBuffer* buffer, std::size_t size, std::size_t from, std::size_t to) {
  if (buffer->offset_end - buffer->offset != size) return;
  rescale(buffer->offset, from, to);
  rescale(buffer->offset_end, from, to);
}

}  // namespace cudachunk
