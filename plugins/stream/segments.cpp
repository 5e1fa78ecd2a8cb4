#include "plugins/stream/segments.hpp"

namespace cudachunk {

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

}  // namespace cudachunk
