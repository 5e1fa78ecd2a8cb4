#pragma once

#include <map>
#include <optional>
#include <set>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Tells which of a file's decoded frames are shown, and when, as FFmpeg does. It sees the stream
/// on both sides of the decoder.
class FrameClock {
 public:
  /// Those of the encoded frames.
  void set_caps(const GstCaps* caps);
  /// The segment to give the decoder instead. It hides nothing, because a decoder would show a
  /// frame that only ends inside the real one.
  [[nodiscard]] EventPtr open_segment(GstEvent* event);
  /// Returns the frame's stream time; none if it is hidden, or has none.
  GstClockTime note_encoded(GstBuffer* frame, bool is_broadcast);

  void note_decoded_segment(GstEvent* event);
  /// The stream time of the next decoded frame, which may be none. Empty if it is hidden.
  [[nodiscard]] std::optional<GstClockTime> note_decoded(GstBuffer* frame);

  /// A file that is cut between two frames starts with the second.
  [[nodiscard]] GstClockTime from_start(GstClockTime stream_time) const;
  /// The stream time at which the frames so far end.
  [[nodiscard]] GstClockTime end() const;

 private:
  [[nodiscard]] GstClockTime corrected(GstClockTime time);

  std::map<guint32, GstSegment> segments_;  // By the seqnum of the event that stands for each.
  GstSegment encoded_{};
  GstSegment decoded_{};
  bool is_cut_ = false;                      // A frame lies before its segment.
  GstClockTime lead_ = GST_CLOCK_TIME_NONE;  // From a segment's start to its earliest frame.
  std::multiset<GstClockTime> awaited_;      // Of encoded frames.
  bool lacks_times_ = false;                 // Some of those have none.
  bool is_broadcast_ = false;
  GstClockTime period_ = GST_CLOCK_TIME_NONE;
  GstClockTime latest_ = GST_CLOCK_TIME_NONE;
  GstClockTime duration_ = GST_CLOCK_TIME_NONE;  // Of that frame.
  GstClockTime longest_ = 0;
};

/// The stream time of a timestamp in the segment. None if it lies outside, or has none.
[[nodiscard]] GstClockTime stream_time(const GstSegment& segment, GstClockTime timestamp);

}  // namespace cudachunk
