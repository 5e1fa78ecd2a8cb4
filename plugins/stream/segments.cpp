#include "plugins/stream/segments.hpp"

namespace cudachunk {
namespace {

constexpr const char* kStartInBytes = "cudachunk-bytes";

}  // namespace

EventPtr segment_like(GstEvent* original, const GstSegment& segment) {
  EventPtr event{gst_event_new_segment(&segment)};
  gst_event_set_seqnum(event.get(), gst_event_get_seqnum(original));
  return event;
}

EventPtr timed_segment_like(GstEvent* original, const GstSegment& segment, std::uint64_t bytes) {
  EventPtr event = segment_like(original, segment);
  gst_structure_set(gst_event_writable_structure(event.get()), kStartInBytes, G_TYPE_UINT64, bytes,
                    nullptr);
  return event;
}

std::optional<std::uint64_t> start_in_bytes(GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) return std::nullopt;
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event, &segment);
  guint64 bytes = segment->start;
  const bool is_known =
      segment->format == GST_FORMAT_BYTES ||
      gst_structure_get_uint64(gst_event_get_structure(event), kStartInBytes, &bytes);
  return is_known ? std::optional<std::uint64_t>{bytes} : std::nullopt;
}

EventPtr convert_byte_segment(EventPtr event,
                              const std::function<std::uint64_t(std::uint64_t)>& convert) {
  const auto start = start_in_bytes(event.get());
  if (!start) return event;
  GstSegment segment;
  gst_event_copy_segment(event.get(), &segment);
  if (segment.format != GST_FORMAT_BYTES)
    return timed_segment_like(event.get(), segment, convert(*start));
  for (guint64* bytes : {&segment.base, &segment.offset, &segment.start, &segment.stop,
                         &segment.time, &segment.position, &segment.duration}) {
    if (*bytes != G_MAXUINT64) *bytes = convert(*bytes);
  }
  return segment_like(event.get(), segment);
}

EventPtr seek_in_bytes(GstEvent* seek, GstFormat format,
                       const std::function<std::uint64_t(std::uint64_t)>& convert) {
  gdouble rate = 1;
  GstFormat given{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(seek, &rate, &given, &flags, &start_type, &start, &stop_type, &stop);
  if (given != format) return EventPtr{gst_event_ref(seek)};
  for (gint64* place : {&start, &stop}) {
    // One that counts from the end is negative.
    const auto size = static_cast<gint64>(convert(std::abs(*place)));
    if (*place != -1) *place = *place < 0 ? -size : size;
  }
  EventPtr scaled{
      gst_event_new_seek(rate, GST_FORMAT_BYTES, flags, start_type, start, stop_type, stop)};
  gst_event_set_seqnum(scaled.get(), gst_event_get_seqnum(seek));
  return scaled;
}

EventPtr rescale_seek(GstEvent* seek, std::size_t from, std::size_t to) {
  if (from == to || from == 0 || to == 0) return EventPtr{gst_event_ref(seek)};
  return seek_in_bytes(seek, GST_FORMAT_BYTES,
                       [&](std::uint64_t bytes) { return bytes / from * to; });
}

}  // namespace cudachunk
