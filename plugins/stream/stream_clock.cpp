#include "plugins/stream/stream_clock.hpp"

#include <utility>

#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk {

void StreamClock::set_format(const Format& format) {
  item_bytes_ = unit_bytes(format);
  rate_ = ItemRate{format};
  is_audio_ = std::holds_alternative<GstAudioInfo>(format);
  has_exact_times_ = rate_.is_known() && !std::holds_alternative<GstVideoInfo>(format);
}

void StreamClock::note(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) origin_ = next_ = 0;
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) return;
  gst_event_copy_segment(event, &segment_);
  new_start_ = start_in_bytes(event);
}

std::uint64_t StreamClock::advance(GstBuffer* buffer, std::size_t count) {
  if (std::exchange(sought_, false)) {
    const GstClockTime time = stream_time(buffer);
    next_ = GST_CLOCK_TIME_IS_VALID(time) ? rate_.item_at(time) : 0;
  }
  if (const auto bytes = std::exchange(new_start_, std::nullopt)) next_ = *bytes / item_bytes_;
  return origin_ + std::exchange(next_, next_ + count);
}

GstClockTime StreamClock::stream_time(GstBuffer* buffer) const {
  return segment_.format == GST_FORMAT_TIME
             ? gst_segment_to_stream_time(&segment_, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

// File sources count bytes, whatever the caps, and audio elements count frames. For frames of one
// byte only the segment tells which it is.
std::pair<guint64, guint64> StreamClock::offsets_of(GstBuffer* buffer, std::size_t bytes) const {
  const bool in_bytes = buffer->offset_end - buffer->offset == gst_buffer_get_size(buffer) &&
                        (segment_.format == GST_FORMAT_BYTES || !is_audio_ || item_bytes_ > 1);
  const auto convert = [&](guint64 offset) {
    return in_bytes && offset != GST_BUFFER_OFFSET_NONE ? offset / item_bytes_ * bytes : offset;
  };
  return {convert(buffer->offset), convert(buffer->offset_end)};
}

void StreamClock::remember(GstBuffer* buffer, std::uint64_t first, std::uint64_t count,
                           kernels::Interval taken, std::uint64_t step) {
  const auto add = [&](const Times& times, std::uint64_t length) {
    latest_ = times;
    if ((step - times.first % step) % step < length) starts_.push_back(times);
  };
  const auto frames = frame_times(buffer);
  if (count == 1 || frames.size() != count) {
    add({first, count, buffer->pts, buffer->duration, taken.first}, taken.size());
    return;
  }
  const GstClockTime duration =
      GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration / count : GST_CLOCK_TIME_NONE;
  for (const GstClockTime time : frames.subspan(taken.first, taken.size()))
    add({first++, 1, time, duration}, 1);
}

GstClockTime StreamClock::time_by(const Times& buffer, std::uint64_t item) const {
  if (!GST_CLOCK_TIME_IS_VALID(buffer.pts) || item < buffer.first) return GST_CLOCK_TIME_NONE;
  const std::uint64_t place = item - buffer.first + buffer.skipped;
  if (has_exact_times_) return buffer.pts + rate_.time_of(place);
  if (!GST_CLOCK_TIME_IS_VALID(buffer.duration))
    return place < buffer.count ? buffer.pts : GST_CLOCK_TIME_NONE;
  return buffer.pts + gst_util_uint64_scale_round(place, buffer.duration, buffer.count);
}

GstClockTime StreamClock::time_of(std::uint64_t item) {
  while (starts_.size() > 1 && starts_[1].first <= item) starts_.pop_front();
  return starts_.empty() ? GST_CLOCK_TIME_NONE : time_by(starts_.front(), item);
}

void StreamClock::stamp(GstBuffer* output, std::uint64_t first, std::uint64_t end) {
  output->pts = time_of(first);
  const Times* last = &latest_;
  for (auto earlier = starts_.rbegin(); last->first > end && earlier != starts_.rend(); ++earlier)
    last = &*earlier;
  const GstClockTime stop = time_by(*last, end);
  const bool known = GST_CLOCK_TIME_IS_VALID(stop) && stop >= output->pts &&
                     (has_exact_times_ || GST_CLOCK_TIME_IS_VALID(last->duration));
  output->duration = known ? stop - output->pts : GST_CLOCK_TIME_NONE;
}

}  // namespace cudachunk
