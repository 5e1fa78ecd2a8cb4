#include "plugins/elements/videosrc/frame_clock.hpp"

#include <algorithm>

namespace cudachunk {
namespace {

bool is_known(GstClockTime time) { return GST_CLOCK_TIME_IS_VALID(time); }

}  // namespace

GstClockTime stream_time(const GstSegment& segment, GstClockTime timestamp) {
  if (segment.format != GST_FORMAT_TIME || timestamp == segment.stop) return GST_CLOCK_TIME_NONE;
  return gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, timestamp);
}

EventPtr FrameClock::open_segment(GstEvent* event) {
  gst_event_copy_segment(event, &encoded_);
  if (encoded_.format != GST_FORMAT_TIME) gst_segment_init(&encoded_, GST_FORMAT_TIME);
  GstSegment open;
  gst_segment_init(&open, GST_FORMAT_TIME);
  EventPtr instead{gst_event_new_segment(&open)};
  segments_[gst_event_get_seqnum(instead.get())] = encoded_;
  return instead;
}

GstClockTime FrameClock::note_encoded(GstBuffer* frame, bool is_broadcast) {
  const GstClockTime time = stream_time(encoded_, frame->pts);
  is_broadcast_ = is_broadcast;
  lacks_times_ = lacks_times_ || !is_known(frame->pts);
  is_cut_ = is_cut_ || (!is_broadcast && frame->pts < encoded_.start);
  if (!is_known(frame->pts) && !is_broadcast) {
    // AVI has only the order of decoding, but its frames are shown at those same times.
    if (const GstClockTime slot = stream_time(encoded_, frame->dts); is_known(slot))
      awaited_.insert(slot);
  }
  if (!is_known(time)) return time;
  lead_ = std::min(lead_, frame->pts - encoded_.start);
  awaited_.insert(time);
  return time;
}

// A decoder that is a bin may make an event of its own.
void FrameClock::note_decoded_segment(GstEvent* event) {
  const auto found = segments_.find(gst_event_get_seqnum(event));
  decoded_ = found != segments_.end() ? found->second : encoded_;
}

void FrameClock::set_caps(const GstCaps* caps) {
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  period_ = frames > 0 ? gst_util_uint64_scale_int_round(GST_SECOND, seconds, frames)
                       : GST_CLOCK_TIME_NONE;
}

// Decoders fill in missing times badly, and some repeat one that the file has only once.
GstClockTime FrameClock::corrected(GstClockTime time) {
  if (!is_known(latest_)) return is_known(time) || !is_known(period_) ? time : 0;
  if (!lacks_times_ && is_known(time) && (time > latest_ || awaited_.contains(time))) return time;
  // MPEG-PS leaves out the times of any frames that it likes.
  if (!awaited_.empty() && !(is_broadcast_ && lacks_times_)) return *awaited_.begin();
  return is_known(duration_) ? latest_ + duration_ : time;
}

std::optional<GstClockTime> FrameClock::note_decoded(GstBuffer* frame) {
  const GstClockTime given = stream_time(decoded_, frame->pts);
  if (is_known(frame->pts) && !is_known(given) && decoded_.format == GST_FORMAT_TIME)
    return std::nullopt;
  const GstClockTime time = corrected(given);
  if (!is_known(time)) return time;
  auto after = awaited_.lower_bound(time);
  if (after != awaited_.end() && *after == time) ++after;
  awaited_.erase(awaited_.begin(), after);
  duration_ = is_known(frame->duration) && frame->duration != 0 ? frame->duration : period_;
  if (is_known(latest_) && time > latest_) longest_ = std::max(longest_, time - latest_);
  if (is_known(duration_)) longest_ = std::max(longest_, duration_);
  return latest_ = time;
}

GstClockTime FrameClock::from_start(GstClockTime stream_time) const {
  return is_cut_ && is_known(stream_time) ? stream_time - std::min(lead_, stream_time)
                                          : stream_time;
}

GstClockTime FrameClock::end() const { return is_known(latest_) ? latest_ + longest_ : latest_; }

}  // namespace cudachunk
