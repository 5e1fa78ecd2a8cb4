#include "plugins/elements/upload/timer.hpp"

#include <utility>

#include "kernels/operations/interval.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk {

GstClockTime Timer::Scale::time_of(std::uint64_t bytes) const {
  return rate.time_of(origin + bytes / item_bytes);
}

std::uint64_t Timer::Scale::bytes_at(GstClockTime time) const {
  return kernels::excess(rate.item_at(time), origin) * item_bytes;
}

Timer::Scale Timer::scale() const {
  const std::scoped_lock lock{mutex_};
  return scale_;
}

void Timer::reset() {
  const std::scoped_lock lock{mutex_};
  scale_ = {};
  anchor_ = GST_CLOCK_TIME_NONE;
}

void Timer::set_intake(const Intake& intake) {
  if (GST_CLOCK_TIME_IS_VALID(anchor_)) anchor_ += scale_.rate.time_of(std::exchange(items_, 0));
  const Format format = intake.tensor ? *intake.tensor : intake.format;
  const std::scoped_lock lock{mutex_};
  scale_.rate = std::holds_alternative<TensorFormat>(format) ? ItemRate{format} : ItemRate{};
  scale_.item_bytes = unit_bytes(format);
}

void Timer::set_origin(std::uint64_t item) {
  const std::scoped_lock lock{mutex_};
  scale_.origin = item;
}

EventPtr Timer::note(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START) set_origin(0);
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT) return event;
  const GstSegment* given = nullptr;
  gst_event_parse_segment(event.get(), &given);
  anchor_ = given->format == GST_FORMAT_TIME ? given->start : GST_CLOCK_TIME_NONE;
  items_ = 0;
  const std::scoped_lock lock{mutex_};
  scale_.replaces_bytes = given->format == GST_FORMAT_BYTES && scale_.rate.is_known();
  if (!scale_.replaces_bytes) return event;

  anchor_ = 0;
  items_ = scale_.origin + given->start / scale_.item_bytes;
  // It has no stop, because the source ends the data, and a sink must not clip a filter's tail.
  GstSegment timed;
  gst_segment_init(&timed, GST_FORMAT_TIME);
  timed.flags = given->flags;
  timed.rate = given->rate;
  timed.base = scale_.rate.time_of(given->base / scale_.item_bytes);
  timed.start = timed.time = timed.position = scale_.time_of(given->start);
  return timed_segment_like(event.get(), timed, given->start);
}

BufferPtr Timer::stamp(BufferPtr chunk) {
  const ItemRate& rate = scale_.rate;
  if (!rate.is_known() || !GST_CLOCK_TIME_IS_VALID(anchor_)) return chunk;
  if (GST_BUFFER_PTS_IS_VALID(chunk.get())) {
    anchor_ = chunk->pts;
    items_ = 0;
  }
  const GstClockTime start = rate.time_of(items_);
  items_ += gst_buffer_get_size(chunk.get()) / scale_.item_bytes;
  if (GST_BUFFER_PTS_IS_VALID(chunk.get()) && GST_BUFFER_DURATION_IS_VALID(chunk.get()))
    return chunk;
  chunk.reset(gst_buffer_make_writable(chunk.release()));
  chunk->pts = anchor_ + start;
  chunk->dts = GST_CLOCK_TIME_NONE;
  chunk->duration = rate.time_of(items_) - start;
  return chunk;
}

EventPtr Timer::convert_seek(EventPtr event) const {
  const Scale now = scale();
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEEK || !now.replaces_bytes) return event;
  return seek_in_bytes(event.get(), GST_FORMAT_TIME, std::bind_front(&Scale::bytes_at, now));
}

bool Timer::answer(GstQuery* query, GstPad* sink_pad) const {
  GstFormat format = GST_FORMAT_UNDEFINED;
  const bool asks_duration = GST_QUERY_TYPE(query) == GST_QUERY_DURATION;
  if (asks_duration) gst_query_parse_duration(query, &format, nullptr);
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING)
    gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
  if (format != GST_FORMAT_TIME) return false;
  const Scale now = scale();
  gint64 bytes = 0;
  if (!now.replaces_bytes || !gst_pad_peer_query_duration(sink_pad, GST_FORMAT_BYTES, &bytes) ||
      bytes < 0)
    return false;

  const auto end = static_cast<gint64>(now.time_of(bytes));
  if (asks_duration) {
    gst_query_set_duration(query, format, end);
    return true;
  }
  gboolean seeks = FALSE;
  if (const QueryPtr in_bytes{gst_query_new_seeking(GST_FORMAT_BYTES)};
      gst_pad_peer_query(sink_pad, in_bytes.get()))
    gst_query_parse_seeking(in_bytes.get(), nullptr, &seeks, nullptr, nullptr);
  gst_query_set_seeking(query, format, seeks, static_cast<gint64>(now.time_of(0)), end);
  return true;
}

}  // namespace cudachunk
