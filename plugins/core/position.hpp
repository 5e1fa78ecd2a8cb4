#pragma once

#include <cstdint>
#include <functional>

#include "plugins/core/format.hpp"

namespace cudachunk {

/// Where a stream is, in units of its format. It follows seeks, so that a result does not depend
/// on where playing began.
class Position {
 public:
  Position() { gst_segment_init(&segment_, GST_FORMAT_UNDEFINED); }

  /// Takes every serialised event.
  void note(GstEvent* event);
  void note_flush() noexcept { sought_ = true; }

  /// The number of the buffer's first unit, of `units`.
  [[nodiscard]] std::uint64_t advance(GstBuffer* buffer, const Format& format, std::size_t units);

  /// None unless the buffer has a time, in a segment of time.
  [[nodiscard]] GstClockTime stream_time(GstBuffer* buffer) const;

 private:
  GstSegment segment_{};
  bool segment_is_new_ = false;
  bool sought_ = false;
  std::uint64_t origin_ = 0;  // Of the shard, from which the segment counts.
  std::uint64_t next_ = 0;
};

/// For a stage that turns units of `from` bytes into units of `to`: sinks write where a segment
/// in bytes tells them to, and files are counted in bytes. Anything else stays as it is.
[[nodiscard]] EventPtr rescale_segment(EventPtr event, std::size_t from, std::size_t to);
[[nodiscard]] EventPtr rescale_seek(GstEvent* seek, std::size_t from, std::size_t to);
void rescale_offsets(GstBuffer* buffer, std::size_t size, std::size_t from, std::size_t to);

/// A segment in bytes with each of its places converted. Any other event stays as it is.
[[nodiscard]] EventPtr convert_byte_segment(
    EventPtr event, const std::function<std::uint64_t(std::uint64_t)>& convert);

}  // namespace cudachunk
